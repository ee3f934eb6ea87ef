import * as v from "valibot";
import { Fault } from "../../util/fault.ts";
import { complaint, type Finished, runProgram } from "../../util/subprocess.ts";
import { Api, type ApiReply, type ApiRequest } from "../hosted/http.ts";
import { withRetries } from "../retry.ts";

/** The first two make gh colour its JSON, even with NO_COLOR. */
const ENV = { CLICOLOR_FORCE: undefined, GH_FORCE_TTY: undefined, GH_DEBUG: "0", GH_PROMPT_DISABLED: "1" };
/** Newer versions of gh print a log with colours only when given this flag, which older ones reject. */
const ALLOW_ESCAPES = "--allow-escape-sequences";
const EXIT_LOGGED_OUT = 4;

const ErrorsSchema = v.object({
  errors: v.optional(v.array(v.object({ type: v.optional(v.string()), message: v.string() })), []),
});
const STATUS_OF_ERROR: Record<string, number> = { NOT_FOUND: 404, FORBIDDEN: 403, UNPROCESSABLE: 422 };
const TRY_AGAIN = /rate limit|Something went wrong|timed? ?out|try the merge again/i;

/** Reads what `gh api --include` printed. Undefined when no reply came. */
function parseReply(stdout: string): ApiReply | undefined {
  const [top, status, lines = ""] = /^HTTP\/\S+ (\d{3}).*\r?\n((?:.+\r?\n)*)\r?\n/.exec(stdout) ?? [];
  if (!top) return undefined;
  const fields = Array.from(lines.matchAll(/^([\w-]+): ([ -~]*)/gm), ([, name = "", value = ""]) => [
    name,
    value,
  ]);
  return { status: Number(status), headers: new Headers(fields), text: stdout.slice(top.length) };
}

async function runGh(hostname: string, { path, body }: ApiRequest): Promise<Finished> {
  const args = ["api", "--hostname", hostname, "--include", path, ...(body ? ["--input", "-"] : [])];
  const run = (...more: string[]): Promise<Finished> =>
    runProgram(process.env.GH_BIN || "gh", [...args, ...more], {
      timeoutMs: 30_000,
      env: ENV,
      input: body && JSON.stringify(body),
    });
  const finished = await run();
  return !body && finished.exit !== 0 && finished.stderr.includes(ALLOW_ESCAPES)
    ? run(ALLOW_ESCAPES)
    : finished;
}

/** GitHub's API through `gh api`, which holds the user's login. Every call names its host. */
export class GitHubApi extends Api {
  constructor(readonly hostname: string) {
    super({ name: "GitHub", code: "github_error", send: (request) => this.throughGh(request) });
  }

  private async throughGh(request: ApiRequest): Promise<ApiReply> {
    const finished = await runGh(this.hostname, request).catch((error) => {
      throw error.code === "program_timeout" ? this.fault(request.path, "no reply in time", true) : error;
    });
    const reply = parseReply(finished.stdout);
    if (finished.exit === EXIT_LOGGED_OUT || reply?.status === 401) {
      throw new Fault("gh_logged_out", `gh is not logged in to ${this.hostname}`, {
        next: `gh auth login --hostname ${this.hostname}`,
      });
    }
    // gh also exits 1 on a GraphQL error, whose reply is whole. Any other such reply was cut short.
    const isCut = finished.exit !== 0 && reply?.status === 200 && !reply.text.includes('"errors"');
    if (reply && !isCut) return reply;
    throw this.fault(request.path, complaint(finished), true);
  }

  /** One try. A GraphQL error gets the HTTP status that the same refusal has in the REST API. */
  async graphqlOnce<S extends v.GenericSchema>(
    query: string,
    variables: object,
    schema: S,
  ): Promise<v.InferOutput<S>> {
    const name = /^\s*\w+ (\w+)/.exec(query)?.[1] ?? "graphql";
    const reply = await this.once({ path: "graphql", body: { query, variables } });
    const [error] = this.parse(name, reply, ErrorsSchema).errors;
    if (error)
      throw this.fault(name, error.message, TRY_AGAIN.test(error.message), STATUS_OF_ERROR[error.type ?? ""]);
    return (this.parse(name, reply, v.object({ data: schema })) as { data: v.InferOutput<S> }).data;
  }

  graphql<S extends v.GenericSchema>(query: string, variables: object, schema: S): Promise<v.InferOutput<S>> {
    return withRetries(() => this.graphqlOnce(query, variables, schema));
  }
}

/** The GraphQL variables `$owner` and `$name`. */
export function ownerAndName(repo: string): { owner: string; name: string } {
  const [owner = "", name = ""] = repo.split("/");
  return { owner, name };
}

export function nodes<S extends v.GenericSchema>(item: S): v.GenericSchema<unknown, v.InferOutput<S>[]> {
  return v.pipe(
    v.object({ nodes: v.array(item) }),
    v.transform((connection) => connection.nodes),
  );
}

/** Empty for a deleted account. */
export const login = v.pipe(
  v.nullable(v.object({ login: v.string() })),
  v.transform((author) => author?.login ?? ""),
);
