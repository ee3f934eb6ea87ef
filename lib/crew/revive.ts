import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { caught, Fault } from "../cli/fault.ts";
import { canonical } from "../cli/paths.ts";
import { findProgram } from "../cli/subprocess.ts";
import type { Session } from "../herdr/schemas.ts";
import type { Fields } from "../ledger/ledger.ts";
import type { Worker } from "../ledger/workers.ts";
import type { Crew } from "./crew.ts";
import { placeWorker } from "./place.ts";
import { profileOf } from "./profile-of.ts";
import { withKeyboard } from "./ready.ts";
import type { Remedy } from "./rebinding.ts";
import { launchedWith, relaunchCommand } from "./relaunch-command.ts";
import { type Found, holdsConversation } from "./remains.ts";
import { remind, unfinished } from "./reminder.ts";
import { startAgent } from "./start.ts";
import { conversationIn } from "./survey.ts";

/** The new binding and the reminder are stored together, so that a repeat neither loses nor doubles it. */
function bind(crew: Crew, worker: Worker, fields: Fields<Worker>, reminds: boolean): void {
  const { ledger } = crew;
  ledger.transaction(() => {
    if (reminds) remind(crew, worker);
    ledger.update("workers", worker, { ...fields, state: null, state_since: null, state_screen: null });
  });
}

export function faultsOf(worker: Worker, found: Found | undefined): string[] {
  if (found?.holds !== "agent" || !(found.isProven || found.isInPlace)) return [];
  return [
    ...(found.lacksFlags ? ["it is running without its launch flags"] : []),
    ...(found.isInPlace ? [] : [`it is in "${found.directory}", not in "${worker.cwd}"`]),
  ];
}

function refusal(worker: Worker, remedy: "confirm" | "unfit", found: Found): Fault {
  const { pane_id } = found.pane;
  if (remedy === "confirm") {
    const message = `Pane ${pane_id} runs ${worker.kind} in ${worker.name}'s directory, but nothing proves that it is ${worker.name}`;
    return new Fault("needs_confirmation", message, {
      next: "Ask the user. If it is, repeat the command with --yes",
    });
  }
  return new Fault(
    "worker_unfit",
    `${worker.name} is back in pane ${pane_id}, but ${faultsOf(worker, found).join(", and ")}`,
    {
      next: "Have a person end that agent, then repeat the command, which starts it as it should be",
    },
  );
}

/** Refuses, before anything is closed or opened, a start that would fail or make a second copy. */
function commandFor(
  crew: Crew,
  session: Session,
  worker: Worker,
  closing: string | undefined,
  writable: string[],
): string[] {
  const { name, cwd } = worker;
  if (!cwd || !existsSync(cwd)) {
    throw new Fault("no_such_folder", `${name}'s directory "${cwd}" is gone`, {
      next: "Restore it and repeat the command, or give the work to another worker",
    });
  }
  const twin = session.agents.find(
    (agent) =>
      agent.pane_id !== closing && (agent.name === name || (agent.agent && holdsConversation(agent, worker))),
  );
  if (twin) {
    throw new Fault("name_taken", `The agent in pane ${twin.pane_id} has ${name}'s name or conversation`, {
      next: "Have a person rename or end that agent, then repeat the command",
    });
  }
  const report = unfinished(crew, worker)?.report;
  const words = relaunchCommand(
    worker,
    profileOf(crew.settings, worker),
    cwd,
    report ? [...writable, dirname(report)] : writable,
  );
  findProgram(words[0] ?? worker.kind);
  return words;
}

/** Gives true when the agent is in its earlier conversation. */
export async function restart(crew: Crew, worker: Worker): Promise<boolean> {
  await placeWorker(crew, worker, { workspace: worker.name }, { cwd: canonical(worker.cwd ?? "") });
  const launch = JSON.stringify(launchedWith(worker, profileOf(crew.settings, worker)));
  const resumes = launch !== worker.launch;
  const started = await caught(() => withKeyboard(worker, () => startAgent(crew, worker)));
  if (!(started instanceof Fault)) return resumes;
  if (!resumes || started.code !== "start_failed") throw started;
  // A CLI keeps no record of a conversation that had no turn, and exits when asked to resume one.
  crew.ledger.update("workers", worker, { launch, session: null, stage: "placed", pgid: null });
  return await restart(crew, worker);
}

/** Binds the worker to the agent that was found, or readies its record for `restart`. */
export async function applyRemedy(
  crew: Crew,
  worker: Worker,
  remedy: Remedy,
  found: Found | undefined,
  writable: string[],
): Promise<void> {
  if (found && (remedy === "confirm" || remedy === "unfit")) throw refusal(worker, remedy, found);
  // The pane is the worker's, and may hold a later conversation than the last look saw.
  if (found && remedy !== "reopen")
    crew.ledger.update("workers", worker, { session: conversationIn(found.pane, worker) });
  const { pane_id, terminal_id, tab_id } = found?.pane ?? {};
  if (found && remedy === "rebind")
    return bind(
      crew,
      worker,
      { pane_id, terminal_id, tab_id, pgid: found.pgid, stage: null },
      found.isAtRest,
    );
  // Read now, since Herdr lists an agent for a moment after it has ended.
  const session = await crew.herdr.session();
  const launch = JSON.stringify(
    commandFor(crew, session, worker, remedy === "reopen" ? undefined : pane_id, writable),
  );
  if (pane_id && remedy === "replace") await crew.herdr.close(pane_id);
  const place: Fields<Worker> =
    remedy === "restart"
      ? { pane_id, terminal_id, tab_id, stage: "placed" }
      : { pane_id: "", terminal_id: crypto.randomUUID(), origin: "owned", stage: "placing", placing: null };
  bind(crew, worker, { ...place, launch, launcher: process.pid, pgid: null }, true);
}
