import { existsSync } from "node:fs";
import { join } from "node:path";
import { builtInProfile, PROFILES } from "../agents/registry.ts";
import { Fault } from "../cli/fault.ts";
import { writeWhole } from "../cli/files.ts";
import { defaulted, duration, optional, text } from "../cli/options.ts";
import { words } from "../cli/words.ts";
import { loadSettings } from "../config/settings.ts";
import { requireCaller } from "../herdr/caller.ts";
import { supportedKinds } from "../herdr/kinds.ts";
import type { Pane } from "../herdr/schemas.ts";
import { latestAttempt } from "../ledger/attempts.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { Part } from "../ledger/schema.ts";
import { servingWorkers, type Workflow } from "../ledger/workers.ts";
import { type Crew, openCrew } from "./crew.ts";
import { checkLaunch } from "./launch.ts";
import { look } from "./look.ts";
import type { Preferences } from "./posture.ts";
import { DEFAULT_WAIT } from "./watch.ts";

export const CWD = optional(text("DIR", "The folder to work in, if not the current one"));
export const TIMEOUT = defaulted(duration("ms", "How long to wait"), DEFAULT_WAIT);

export const PREFERENCES = {
  model: optional(text("ID", "The model, if not the CLI's own default")),
  effort: optional(text("LEVEL", "The reasoning effort, for claude, codex and pi")),
  args: optional(words("More arguments for the CLI, split as a shell would")),
};

export function crewOfCaller(workflow: Workflow, part: Part): Crew {
  return openCrew(workflow, requireCaller(), new Ledger().use(part), loadSettings());
}

/** The caller's pane, provided that it may hand out work: a worker may not. */
export async function requireLead(crew: Crew): Promise<Pane> {
  const { herdr, ledger, lead } = crew;
  const pane = await herdr.findPane(lead);
  if (!pane) {
    throw new Fault("no_caller_pane", `Herdr has no pane ${lead}`, {
      next: "Run this command in a live Herdr pane",
    });
  }
  const worker = servingWorkers(ledger, herdr.socket).find(
    ({ terminal_id }) => terminal_id === pane.terminal_id,
  );
  // An agent that a lead has only borrowed is its own again between briefs.
  const isBound = worker && (worker.origin === "owned" || latestAttempt(ledger, worker)?.state === "open");
  if (!isBound || !(await look(crew, worker))) return pane;
  throw new Fault(
    "worker_cannot_dispatch",
    `This pane is the worker ${worker.name}, of the lead in ${worker.lead}`,
    {
      next: "Do the work yourself, or say in your reply what help it needs",
    },
  );
}

/** The kind under its own name, once it is known to be launchable as asked. */
export async function requireKind(crew: Crew, typed: string, preferences: Preferences): Promise<string> {
  const { kind } = builtInProfile(typed);
  const kinds = PROFILES.some((profile) => profile.kind === kind) ? [kind] : await supportedKinds();
  if (!kinds.includes(kind)) {
    throw new Fault("unknown_kind", `Herdr has no kind "${typed}"`, {
      next: `Choose one of ${kinds.join(", ")}`,
    });
  }
  checkLaunch(crew.settings, kind, preferences);
  return kind;
}

/** Makes a folder of ours in the user's tree, which git does not see. */
export function makeIgnored(folder: string): void {
  const rules = join(folder, ".gitignore");
  if (!existsSync(rules)) writeWhole(rules, "*\n");
}
