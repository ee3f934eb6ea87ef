import { loadRepoSettings, type RepoSettings } from "../config/repo.ts";
import { git, tryGit } from "../git/git.ts";
import { hasRemote, originUrl } from "../git/origin.ts";
import { checkoutOf, identityOf, repositoryAt } from "../git/repository.ts";
import { Fault } from "../util/fault.ts";
import { type Address, parseAddress, repoIn, resolvedOrigin } from "./address.ts";
import { originBases, parentBases } from "./bases.ts";
import type { Authority, Forge } from "./forge.ts";
import { giteaHost } from "./gitea/host.ts";
import { gitHubHost } from "./github/host.ts";
import type { Host } from "./hosted/host.ts";
import { HostedForge } from "./hosted/hosted-forge.ts";
import { PlainForge } from "./plain/plain-forge.ts";

/** The server that the origin is on, and the origin's `owner/name` there. */
interface Server {
  origin: string;
  hostOf(repo: string): Host;
  /** Set for GitHub, where a worker can release with `gh`. */
  hostname?: string;
}

/** GitHub's own names, and the usual names of an SSH alias for it that `ssh -G` could not resolve. */
const GITHUB_COM = /^(?:(?:www\.|ssh\.)?github\.com(?:-[\w-]+)?|[\w-]*github[\w-]*)$/i;

function enterpriseHostname(address: Address, enterprise = process.env.GH_HOST): string | undefined {
  const host = address.kind === "path" ? "" : address.host.toLowerCase();
  return host && (host === enterprise?.toLowerCase() || host.endsWith(".ghe.com")) ? host : undefined;
}

/** The host name that `gh` knows an address's server by, if that is GitHub or a GitHub Enterprise server. */
export function gitHubHostname(address: Address, enterprise?: string): string | undefined {
  return address.kind !== "path" && GITHUB_COM.test(address.host)
    ? "github.com"
    : enterpriseHostname(address, enterprise);
}

function gitHubServer(hostname: string | undefined, origin: string | undefined): Server | undefined {
  return hostname && origin ? { origin, hostname, hostOf: (repo) => gitHubHost(hostname, repo) } : undefined;
}

function storedServer({ forge, forge_url: url }: RepoSettings, address: Address): Server | undefined {
  const origin = repoIn(address);
  if (forge === "git") return undefined;
  if (url && origin && address.kind !== "path")
    return forge === "github"
      ? gitHubServer(new URL(url).host, origin)
      : { origin, hostOf: (repo) => giteaHost(url, repo) };
  throw new Fault(
    "config_error",
    `The forge is stored as ${forge}, but the origin names no repository on such a server`,
    {
      next: "Correct the origin, store the server with `repo --forge-url`, or run `repo --forget forge`",
    },
  );
}

/** Changes go to the origin's parent if it has one, unless the origin itself is `wanted`. */
async function hostedForge(checkout: string, url: string, server: Server, wanted?: string): Promise<Forge> {
  const { origin, hostname } = server;
  const own = server.hostOf(origin);
  const repo = wanted?.toLowerCase() === origin.toLowerCase() ? undefined : (await own.record()).parent;
  if (!repo) {
    const briefValues: Record<string, string> = hostname ? { REPO: `${hostname}/${origin}` } : {};
    return new HostedForge({
      checkout,
      repo: origin,
      origin,
      host: own,
      bases: originBases(checkout),
      briefValues,
    });
  }
  const host = server.hostOf(repo);
  // The parent is reached the way the origin is: over the same protocol, alias and credentials.
  const at = url.lastIndexOf(origin);
  const parentUrl = url.slice(0, at) + repo + url.slice(at + origin.length);
  const bases = parentBases(checkout, parentUrl, async () => (await host.record()).defaultBranch);
  const fork = { REPO: `${hostname}/${repo}`, FORK_OWNER: origin.split("/")[0] ?? "" };
  return new HostedForge({
    checkout,
    repo,
    origin,
    host,
    forkHost: own,
    bases,
    briefValues: hostname ? fork : {},
  });
}

interface Origin {
  url: string;
  address: Address;
  server?: Server;
}

async function originOf(checkout: string, settings: RepoSettings): Promise<Origin> {
  const url = await originUrl(checkout);
  const written = parseAddress(url, checkout);
  // An address that is written as GitHub's is GitHub's, even if `insteadOf` sends git to a mirror.
  const isPlainlyGitHub = written.kind !== "path" && written.host === "github.com";
  const address = isPlainlyGitHub ? written : await resolvedOrigin(checkout);
  const hostname = gitHubHostname(address) ?? enterpriseHostname(written);
  const server = settings.forge ? storedServer(settings, address) : gitHubServer(hostname, repoIn(address));
  const isWhole = !server || url.includes(server.origin);
  return { url: isWhole ? url : await git(checkout, ["remote", "get-url", "origin"]), address, server };
}

async function detect(checkout: string, repo: string | undefined): Promise<Forge> {
  if (!(await hasRemote(checkout)))
    return new PlainForge(checkout, { kind: "none", repo: checkoutOf(checkout) });
  const settings = loadRepoSettings(identityOf(checkout));
  const { url, address, server } = await originOf(checkout, settings);
  const stored = settings.land_in === "origin" ? server?.origin : undefined;
  if (server) return await hostedForge(checkout, url, server, repo ?? stored);
  if (address.kind === "path") return new PlainForge(checkout, { kind: "path", repo: address.path });
  const name = `${address.host}/${address.path}`;
  return new PlainForge(checkout, { kind: "network", repo: name, landsDirectly: settings.land_directly });
}

/** Asks about a repository by name: on the server of the checkout at `folder` if that has one, or else on GitHub. */
export async function authorityOver(repo: string, folder: string): Promise<Authority> {
  const hasOrigin =
    repositoryAt(folder) && (await tryGit(folder, ["remote", "get-url", "origin"])).exit === 0;
  const { server } = hasOrigin ? await originOf(folder, loadRepoSettings(identityOf(folder))) : {};
  return await (server?.hostOf(repo) ?? gitHubHost(process.env.GH_HOST || "github.com", repo)).authority();
}

/**
 * The forge of a checkout, from its origin and its stored settings. A task passes the `repo` whose authority was
 * checked at its start, so that it addresses that repository to the end.
 */
export async function openForge(checkout: string, repo?: string): Promise<Forge> {
  const forge = await detect(checkout, repo);
  if (!repo || forge.repo.toLowerCase() === repo.toLowerCase()) return forge;
  throw new Fault(
    "origin_changed",
    `The work began for ${repo}, and the origin of "${checkout}" is now ${forge.repo}`,
    {
      next: "Put the origin and the stored forge back as they were, or abandon the task and start it again",
    },
  );
}
