import { type Program, script } from "../../cli/command.ts";
import { matching, positional } from "../../cli/options.ts";
import { authorityOver, openForge } from "../../forge/open.ts";
import { requireRepository } from "../../git/git.ts";
import { STEP_EXITS } from "../lead.ts";
import { authorityValues } from "./authority.ts";

const ASK =
  "Ask the operator for permission that names this repository and each kind of write, and pass their words on as EXTERNAL_PERMISSION. Without it, use `values` as they are: the round is read-only";
const PATH = /^\.{0,2}\/|^\.\.?$/;
const SLUG_OR_PATH = new RegExp(`${PATH.source}|^[\\w.-]+/(?!\\.+$)[\\w.-]+$`);

async function aboutCheckout(path: string): Promise<object> {
  const forge = await openForge(requireRepository(path).top);
  const [authority, base] = await Promise.all([forge.authority(), forge.base()]);
  // A fork's base is not among the branches that `provision-worktree.sh` fetches.
  await forge.baseTip(base);
  const values = { ...authorityValues(authority), ...forge.briefValues, BASE: base.ref };
  return { ...authority, reach: forge.reach, values, next: authority.authorized ? undefined : ASK };
}

async function aboutName(repo: string): Promise<object> {
  const authority = await authorityOver(repo, process.cwd());
  return { ...authority, values: authorityValues(authority), next: authority.authorized ? undefined : ASK };
}

export const VERIFY_AUTHORITY: Program = script({
  name: "verify-authority.sh",
  summary: "Say whether the operator owns a repository. Write permission is not ownership.",
  options: {
    "owner/repo": positional(
      matching(
        "REPO",
        SLUG_OR_PATH,
        "owner/repo, such as octocat/hello-world, or a checkout's path, such as .",
        "The repository as its forge names it; or, on any forge, a checkout's path that starts with . or /",
      ),
    ),
  },
  notes:
    "An admin of the owning organisation counts as owner. GH_BIN names another gh.\nExit 0: answered; read `authorized`. 1: bad arguments, or gh or a token is missing or refused. 2: the forge could not answer.",
  exits: STEP_EXITS,
  run: async ({ "owner/repo": repo }) => ({
    json: await (PATH.test(repo) ? aboutCheckout(repo) : aboutName(repo)),
  }),
});
