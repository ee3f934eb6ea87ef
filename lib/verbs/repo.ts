import { builtInProfile } from "../agents/registry.ts";
import { type Command, command, type Reply } from "../cli/command.ts";
import {
  choice,
  commaList,
  defaulted,
  duration,
  matching,
  optional,
  positional,
  repeated,
  text,
  toggle,
} from "../cli/options.ts";
import { usageFault } from "../cli/parse.ts";
import {
  FORGES,
  LANDING_PLACES,
  MERGE_METHODS,
  type RepoSettings,
  ROLES,
  repoSettingsPath,
  saveRepoSettings,
} from "../config/repo.ts";
import { loadSettings } from "../config/settings.ts";
import { openCrew, requireLead } from "../crew/mod.ts";
import { serverUrl } from "../forge/address.ts";
import { identityOf } from "../git/repository.ts";
import { findCaller } from "../herdr/caller.ts";
import { Ledger } from "../ledger/ledger.ts";
import { servingWorkers } from "../ledger/workers.ts";
import { requireFolder } from "../util/paths.ts";

const folder = positional(defaulted(text("DIR", "A checkout of the repository"), "."));

/** A worker may not grant itself anything, or change the checks that judge its work. */
export async function refuseWorker(): Promise<void> {
  const caller = findCaller();
  if (!caller) return;
  const ledger = new Ledger();
  const [anyWorker] = servingWorkers(ledger, caller.socket);
  if (anyWorker) await requireLead(openCrew(anyWorker.workflow, caller, ledger, loadSettings()));
}

async function store(path: string, changes: Partial<RepoSettings>): Promise<Reply> {
  const repository = identityOf(requireFolder(path));
  if (Object.values(changes).some((value) => value !== undefined)) await refuseWorker();
  const settings = saveRepoSettings(repository, changes);
  return { json: { ok: true, repository, file: repoSettingsPath(repository), ...settings } };
}

function kindsByRole(given: string[]): RepoSettings["role_kinds"] {
  const pairs = given.map((each) => each.split("="));
  return Object.fromEntries(
    pairs.map(([role, kinds = ""]) => [role, commaList(kinds).map((kind) => builtInProfile(kind).kind)]),
  );
}

export const TRUST_COMMAND: Command = command({
  name: "trust",
  summary: "Let workers launched in a repository edit, run commands and push without asking",
  options: { folder, revoke: toggle("Go back to each CLI's own defaults, for later launches") },
  notes:
    "Run it only on the user's word. It holds for all four workflows and all of the repository's worktrees.",
  run: (values) => store(values.folder, { trusted: !values.revoke }),
});

export const REPO_COMMAND: Command = command({
  name: "repo",
  summary:
    "Show or store a repository's setup, checks, protected paths, seating rules, forge, merge method and standing permission",
  options: {
    folder,
    setup: repeated(
      text("COMMAND", "A shell command that makes a new worktree ready; replaces the stored list"),
    ),
    check: repeated(
      text("COMMAND", "A shell command that the gate runs on the commit; replaces the stored list"),
    ),
    "no-checks": toggle(
      "Let changes merge with neither checks nor CI. Only on the user's word; --check takes it back",
    ),
    protect: repeated(
      text(
        "GLOB",
        "Paths that change only with approval, besides CI files and the checks' scripts; replaces the stored list",
      ),
    ),
    role: repeated(
      matching(
        "ROLE=KINDS",
        new RegExp(`^(?:${ROLES.join("|")})=[a-z][a-z\\d, -]*$`),
        "developer, reviewer or tester, and kinds, as in reviewer=codex,grok",
        "Only these kinds may take this role; replaces what is stored for all roles",
      ),
    ),
    "reserve-quota": optional(
      matching(
        "PERCENT",
        /^\d\d?%?$/,
        "a percentage from 0 to 99",
        "Leave this share of each account's quota for the person (0 at first)",
      ),
    ),
    "review-bot": repeated(
      text("LOGIN", "A bot whose remarks on a pull request go to the developer; replaces the stored list"),
    ),
    "seat-timeout": optional(duration("s", "How long a worker may work on one brief (90m at first)")),
    "setup-timeout": optional(duration("s", "How long each setup command may take (10m at first)")),
    "checks-timeout": optional(duration("s", "How long the checks may take (30m at first)")),
    "merge-method": optional(choice(MERGE_METHODS, "How changes are merged (squash at first)")),
    permission: optional(text("WORDS", "What the operator permits on a repository that they do not own")),
    forge: optional(
      choice(FORGES, "What the origin's server is, where its address does not say; git is plain git"),
    ),
    "forge-url": optional(
      matching(
        "URL",
        /^https?:\/\/[^\s@?#]+$/,
        "an http or https address",
        "The server's web address, for --forge (default: from the origin)",
      ),
    ),
    "land-in": optional(
      choice(LANDING_PLACES, "Where changes go when the origin is a fork (parent at first)"),
    ),
    "land-directly": toggle("On a network remote that is no known forge, push gated merges to the base"),
    forget: repeated(
      choice(
        ["setup", "checks", "protect", "roles", "review-bots", "permission", "forge", "land-directly"],
        "Drop a stored setting",
      ),
    ),
  },
  async run(values) {
    const forgets = (name: (typeof values.forget)[number]): boolean => values.forget.includes(name);
    const list = (given: string[], drop: boolean): string[] | undefined =>
      given.length > 0 || drop ? given : undefined;
    const seconds = (flag: "seat-timeout" | "setup-timeout" | "checks-timeout"): number | undefined => {
      const ms = values[flag];
      if (ms === 0) throw usageFault("repo", `--${flag} must be more than 0`);
      return ms && ms / 1000;
    };
    if (values["no-checks"] && values.check.length > 0)
      throw usageFault("repo", "--check and --no-checks exclude each other");
    const changesChecks = values["no-checks"] || forgets("checks") || values.check.length > 0;
    const { forge, "forge-url": url, "reserve-quota": reserve } = values;
    if (url && (!forge || forge === "git"))
      throw usageFault("repo", "--forge-url needs --forge with a kind of server");
    const server = forge && forge !== "git" ? await serverUrl(requireFolder(values.folder), url) : null;
    return await store(values.folder, {
      ...((forge || forgets("forge")) && { forge: forge ?? null, forge_url: server }),
      land_in: values["land-in"],
      land_directly: values["land-directly"] || (forgets("land-directly") ? false : undefined),
      setup: list(values.setup, forgets("setup")),
      ...(changesChecks && { checks: values.check, no_checks: values["no-checks"] }),
      protect: list(values.protect, forgets("protect")),
      role_kinds: values.role.length > 0 || forgets("roles") ? kindsByRole(values.role) : undefined,
      quota_reserve_pct: reserve === undefined ? undefined : Number.parseInt(reserve, 10),
      review_bots: list(values["review-bot"], forgets("review-bots")),
      seat_timeout_s: seconds("seat-timeout"),
      setup_timeout_s: seconds("setup-timeout"),
      checks_timeout_s: seconds("checks-timeout"),
      merge_method: values["merge-method"],
      permission: values.permission ?? (forgets("permission") ? null : undefined),
    });
  },
});
