import { existsSync } from "node:fs";
import type { Socket, SocketHandler } from "bun";
import * as v from "valibot";
import { atMost } from "../util/at-most.ts";
import { codeOf, Fault, messageOf, OUTSIDE_SANDBOX } from "../util/fault.ts";
import { parseLine } from "../util/json-line.ts";
import { trace } from "../util/trace.ts";
import { EnvelopeSchema } from "./schemas.ts";

export interface Listener {
  line(text: string): void;
  /** Called once, with the error if the connection could not be made or broke. */
  end(error?: unknown): void;
}

const dials: (() => void)[] = [];

/**
 * Herdr sleeps for 100 ms if its first read on a connection finds nothing. So each connection is made at the
 * end of a turn of the event loop, one per turn, where nothing can run between the connect and the write.
 */
function inOwnTurn(dial: () => void): void {
  const next = (): void => {
    if (dials.length > 1) setImmediate(next);
    dials.shift()?.();
  };
  if (dials.push(dial) === 1) setImmediate(next);
}

/** Sends one request line and hands back each reply line. Returns a function that hangs up. */
export function converse(socketPath: string, request: string, listener: Listener): () => void {
  const decoder = new TextDecoder();
  let unsent: Uint8Array = Buffer.from(`${request}\n`);
  let received = "";
  let open: Socket | undefined;
  let over = false;

  const send = (socket: Socket): void => {
    if (unsent.length > 0) unsent = unsent.subarray(Math.max(0, socket.write(unsent)));
  };
  const finish = (error?: unknown): void => {
    if (over) return;
    over = true;
    listener.end(error);
  };

  const handler: SocketHandler<undefined> = {
    open(socket) {
      if (over) return socket.terminate();
      send(socket);
      open = socket;
    },
    drain: send,
    data(_, bytes) {
      const lines = (received + decoder.decode(bytes, { stream: true })).split("\n");
      received = lines.pop() ?? "";
      for (const line of lines) if (!over) listener.line(line);
    },
    close: () => finish(),
    error: (_, error) => finish(error),
  };
  inOwnTurn(() => {
    if (!over) Bun.connect({ unix: socketPath, socket: handler }).catch(finish);
  });

  return () => {
    over = true;
    open?.terminate();
  };
}

const DEADLINE_MS = 10_000;
/** A read that is this late has probably hit a 100 ms sleep in Herdr's server. A second copy usually answers sooner. */
const HEDGE_MS = [12, 40];

/**
 * Limits reads in flight. Herdr answers one call at a time, so a long queue would delay keys and trigger second
 * copies.
 */
const amongReads = atMost(6);

/** Herdr's own error code, when it understood a call and said no. */
export function refusalOf(error: unknown): unknown {
  return error instanceof Fault ? error.details.herdr_code : undefined;
}

/** Undefined when the pane does not exist. Any other failure is still a failure. */
export function unlessPaneGone<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error) => {
    if (refusalOf(error) !== "pane_not_found") throw error;
    return undefined;
  });
}

function broken(method: string, problem: string, details?: Record<string, unknown>): Fault {
  return new Fault("herdr_error", `Herdr's ${method} ${problem}`, {
    kind: "tool",
    next: "Check `herdr status`, then repeat the command",
    details,
  });
}

function unreachable(socketPath: string, method: string, error: unknown): Fault {
  if (!error) return broken(method, "closed the connection without a reply");
  if (!existsSync(socketPath)) {
    return new Fault("herdr_absent", `No Herdr server is listening at "${socketPath}"`, {
      next: "Start Herdr and run this command in one of its panes",
    });
  }
  return new Fault(
    "herdr_error",
    `Cannot reach Herdr at "${socketPath}": ${codeOf(error) || messageOf(error)}`,
    {
      kind: "tool",
      next: `Check \`herdr status\`. ${OUTSIDE_SANDBOX}`,
    },
  );
}

function exchange(socketPath: string, method: string, request: string, isRead: boolean): Promise<string> {
  const reply = Promise.withResolvers<string>();
  const hangUps: (() => void)[] = [];
  const dial = (): void => {
    const end = (error?: unknown): void => reply.reject(unreachable(socketPath, method, error));
    hangUps.push(converse(socketPath, request, { line: reply.resolve, end }));
  };
  dial();
  const timers = [
    setTimeout(() => reply.reject(broken(method, `gave no reply in ${DEADLINE_MS / 1000} s`)), DEADLINE_MS),
    ...(isRead ? HEDGE_MS.map((delay) => setTimeout(dial, delay)) : []),
  ];
  return reply.promise.finally(() => {
    for (const timer of timers) clearTimeout(timer);
    for (const hangUp of hangUps) hangUp();
  });
}

/** One call. Only a read may be sent twice. */
export async function request<S extends v.GenericSchema>(
  socketPath: string,
  call: { method: string; params: object; isRead: boolean },
  schema: S,
): Promise<v.InferOutput<S>> {
  const { method, params, isRead } = call;
  const line = JSON.stringify({ id: "drover", method, params });
  trace("herdr>", line);
  const send = (): Promise<string> => exchange(socketPath, method, line, isRead);
  const reply = await (isRead ? amongReads(send) : send());
  trace(`herdr< ${method}`, reply);
  const envelope = parseLine(EnvelopeSchema, reply);
  if (!envelope) throw broken(method, "gave a reply that is not its protocol");
  if ("error" in envelope) {
    const { code, message } = envelope.error;
    throw broken(method, `failed with ${code}: ${message}`, { herdr_code: code });
  }
  const result = v.safeParse(schema, envelope.result);
  if (result.success) return result.output;
  throw broken(method, `gave an unexpected reply at "${v.getDotPath(result.issues[0])}"`);
}
