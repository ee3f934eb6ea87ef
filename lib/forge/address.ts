import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { git } from "../git/git.ts";
import { Fault } from "../util/fault.ts";
import { runProgram } from "../util/subprocess.ts";

/** A remote's address, as git reads it. */
export type Address =
  | { kind: "path"; path: string }
  | {
      kind: "ssh" | "web" | "other";
      host: string;
      /** Without slashes at its ends, and without `.git`. */
      path: string;
      /** The scheme, host and port of a `web` address. */
      origin?: string;
    };

const SCP_STYLE = /^(?:[^@/]+@)?(\[[^\]/]+\]|[^:/]+):(.*)$/;
const KINDS: Record<string, "ssh" | "web"> = {
  "ssh:": "ssh",
  "git+ssh:": "ssh",
  "ssh+git:": "ssh",
  "http:": "web",
  "https:": "web",
};

const trimmed = (path: string): string => path.replace(/^\/+|(?:\.git)?\/*$/g, "");

export function parseAddress(text: string, checkout: string): Address {
  const url = text.includes("://") ? URL.parse(text) : null;
  if (url?.protocol === "file:") return { kind: "path", path: fileURLToPath(`file://${url.pathname}`) };
  if (url) {
    const kind = KINDS[url.protocol] ?? "other";
    const origin = kind === "web" ? url.origin : undefined;
    return { kind, host: url.hostname.toLowerCase(), path: trimmed(url.pathname), origin };
  }
  const [, host, path = ""] = SCP_STYLE.exec(text) ?? [];
  if (!host) return { kind: "path", path: resolve(checkout, text) };
  // `helper::address` names a remote helper, and no host.
  return { kind: path.startsWith(":") ? "other" : "ssh", host, path: trimmed(path) };
}

/** The address that git really uses for `origin`: after `insteadOf`, and with an SSH alias resolved. */
export async function resolvedOrigin(checkout: string): Promise<Address> {
  const read = async (...flags: string[]): Promise<Address> =>
    parseAddress(await git(checkout, ["remote", "get-url", ...flags, "origin"]), checkout);
  const fetched = await read();
  // A checkout that fetches from a local mirror may still push to a server, and then that server is what counts.
  const address = fetched.kind === "path" ? await read("--push") : fetched;
  if (address.kind !== "ssh" || !Bun.which("ssh")) return address;
  const { stdout } = await runProgram("ssh", ["-G", "--", address.host]);
  return { ...address, host: (/^hostname (\S+)$/m.exec(stdout)?.[1] ?? address.host).toLowerCase() };
}

/** The `owner/name` that an address ends in. */
export function repoIn({ path }: Address): string | undefined {
  return /(?:^|\/)([\w.-]+\/[\w.-]+)$/.exec(path)?.[1];
}

/** The web address of the origin's server, unless one is given. A server below a path has that before `owner/name`. */
export async function serverUrl(checkout: string, given?: string): Promise<string> {
  if (given && URL.canParse(given)) return given.replace(/(?:\/api\/v1)?\/*$/, "");
  const address = given ? undefined : await resolvedOrigin(checkout);
  if (address && address.kind !== "path") {
    const prefix = address.path.split("/").slice(0, -2);
    return address.origin ? [address.origin, ...prefix].join("/") : `https://${address.host}`;
  }
  throw new Fault(
    "usage_error",
    given ? `"${given}" is no web address` : "The origin is a folder, and has no server",
    {
      kind: "usage",
      next: "Give the server's web address in --forge-url",
    },
  );
}
