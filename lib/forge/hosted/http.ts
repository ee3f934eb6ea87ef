import * as v from "valibot";
import type { ErrorCode } from "../../util/error-codes.ts";
import { Fault, OUTSIDE_SANDBOX } from "../../util/fault.ts";
import { head, oneLine } from "../../util/text.ts";
import { TransientFault, withRetries } from "../retry.ts";

export interface ApiRequest {
  path: string;
  /** Sent as JSON, in a POST unless `method` says otherwise. */
  body?: object;
  method?: "PATCH";
}

export interface ApiReply {
  status: number;
  headers: Headers;
  text: string;
}

interface Server {
  name: string;
  code: ErrorCode;
  send(request: ApiRequest): Promise<ApiReply>;
}

const RATE_LIMITED = /rate limit|abuse detection/i;
const MOST_PAGES = 100;

export const text = v.nullish(v.string(), "");
export const time = v.pipe(
  text,
  v.transform((iso) => Date.parse(iso) || 0),
);

/** The HTTP status with which a server refused a call for good. */
export function refusalOf(error: unknown): number | undefined {
  const isRefusal = error instanceof Fault && !(error instanceof TransientFault);
  return isRefusal ? (error.details.http_status as number | undefined) : undefined;
}

export function messageIn({ text: body }: ApiReply): string {
  const schema = v.pipe(v.string(), v.parseJson(), v.object({ message: v.string() }));
  const parsed = v.safeParse(schema, body);
  return oneLine(head(parsed.success ? parsed.output.message : body, 300));
}

function pauseAskedFor(headers: Headers): number {
  const isSpent = headers.get("x-ratelimit-remaining") === "0";
  const untilReset = isSpent ? Number(headers.get("x-ratelimit-reset")) - Date.now() / 1000 : 0;
  return 1000 * (Number(headers.get("retry-after")) || untilReset || 0);
}

/** A server's JSON API, with retries, paging and validation. */
export class Api {
  constructor(private readonly server: Server) {}

  fault(path: string, problem: string, isTransient = false, status?: number): Fault {
    const { name, code } = this.server;
    return new (isTransient ? TransientFault : Fault)(code, `${name} did not answer ${path}: ${problem}`, {
      kind: "tool",
      next: isTransient
        ? `Check the network and ${name}'s own status, then repeat the command. ${OUTSIDE_SANDBOX}`
        : "Check the repository's name and your access to it, then repeat the command",
      details: { http_status: status },
    });
  }

  /** One try. Throws unless the status is a success or among `accepted`. */
  async once(request: ApiRequest, accepted: number[] = []): Promise<ApiReply> {
    const reply = await this.server.send(request);
    const { status, headers } = reply;
    if (status < 300 || accepted.includes(status)) return reply;
    const message = messageIn(reply);
    const isLimited = status === 429 || (status === 403 && RATE_LIMITED.test(message));
    const fault = this.fault(request.path, `${message} (HTTP ${status})`, status >= 500 || isLimited, status);
    if (fault instanceof TransientFault) fault.retryAfterMs = pauseAskedFor(headers);
    throw fault;
  }

  send(request: ApiRequest): Promise<ApiReply> {
    return withRetries(() => this.once(request));
  }

  parse<S extends v.GenericSchema>(path: string, reply: ApiReply, schema: S): v.InferOutput<S> {
    const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), reply.text);
    if (parsed.success) return parsed.output;
    const [issue] = parsed.issues;
    throw this.fault(path, `unexpected reply at "${v.getDotPath(issue) ?? ""}": ${head(issue.message, 200)}`);
  }

  async get<S extends v.GenericSchema>(path: string, schema: S): Promise<v.InferOutput<S>> {
    return this.parse(path, await this.send({ path }), schema);
  }

  /** Every item of a list, by its `Link` headers. `schema` gives one page's items. */
  async all<T>(path: string, schema: v.GenericSchema<unknown, T[]>): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1; page <= MOST_PAGES; page++) {
      const reply = await this.send({ path: `${path}&page=${page}` });
      items.push(...this.parse(path, reply, schema));
      if (!reply.headers.get("link")?.includes('rel="next"')) return items;
    }
    throw this.fault(path, `the list has more than ${MOST_PAGES} pages`);
  }
}

/** For a page that holds its items under one key. */
export function itemsUnder<T>(key: string, item: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, T[]> {
  return v.pipe(
    v.object({ [key]: v.nullable(v.array(item)) }),
    v.transform((page) => page[key] ?? []),
  );
}
