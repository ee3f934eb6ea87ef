import { existsSync } from "node:fs";
import { join } from "node:path";
import { builtInProfile, PROFILES } from "../agents/registry.ts";
import { Fault } from "../cli/fault.ts";
import { writeWhole } from "../cli/files.ts";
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
import { requireLeadPane } from "./survey.ts";

export function crewOfCaller(workflow: Workflow, part: Part): Crew {
  return openCrew(workflow, requireCaller(), new Ledger().use(part), loadSettings());
}

/** The caller's pane, provided that it may hand out work: a worker may not. */
export async function requireLead(crew: Crew): Promise<Pane> {
  const { herdr, ledger } = crew;
  const pane = await requireLeadPane(crew);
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
