import { Fault, messageOf } from "../../util/fault.ts";
import { FORGE_TOKENS } from "../../util/forge-tokens.ts";
import { trace } from "../../util/trace.ts";
import { Api, type ApiReply, type ApiRequest } from "../hosted/http.ts";

const TIMEOUT_MS = 30_000;

/** The HTTP API of one Gitea or Forgejo server. `url` comes from the user's settings, never from the checkout. */
export class GiteaApi extends Api {
  constructor(private readonly url: string) {
    super({ name: new URL(url).host, code: "gitea_error", send: (request) => this.overHttp(request) });
  }

  private loggedOut(problem: string): Fault {
    return new Fault("gitea_logged_out", problem, {
      next: `Make a token at ${this.url}/user/settings/applications, and give it to the lead as ${FORGE_TOKENS.join(" or ")}`,
    });
  }

  private async overHttp({ path, body, method }: ApiRequest): Promise<ApiReply> {
    const token = FORGE_TOKENS.map((name) => process.env[name]?.trim()).find(Boolean);
    if (!token) throw this.loggedOut(`There is no token for ${this.url}`);
    if (!/^[!-~]+$/.test(token)) throw this.loggedOut(`The token for ${this.url} is not one word of ASCII`);
    const address = `${this.url}/api/v1/${path}`;
    trace("http>", address);
    const reply = await fetch(address, {
      method: method ?? (body ? "POST" : "GET"),
      headers: { authorization: `token ${token}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
      // A redirect could take the token to another host.
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
      .then(async (response) => ({
        status: response.status,
        headers: response.headers,
        text: await response.text(),
      }))
      .catch((error) => Promise.reject(this.fault(path, messageOf(error), true)));
    trace(`http< status=${reply.status}`, reply.text);
    if (reply.status === 401) throw this.loggedOut(`${this.url} does not accept the token`);
    const location = reply.status >= 300 && reply.headers.get("location");
    if (location)
      throw this.fault(path, `it redirects to ${location}. Correct the origin, or repo --forge-url`);
    return reply;
  }
}
