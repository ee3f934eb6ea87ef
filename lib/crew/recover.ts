import { existsSync } from "node:fs";
import { pointerTo } from "../briefs/pointer.ts";
import { caught, Fault } from "../cli/fault.ts";
import { canonical } from "../cli/paths.ts";
import { findProgram } from "../cli/subprocess.ts";
import type { Session } from "../herdr/schemas.ts";
import { type Attempt, latestAttempt } from "../ledger/attempts.ts";
import { deliveryOf } from "../ledger/deliveries.ts";
import type { Fields } from "../ledger/ledger.ts";
import { withLock } from "../ledger/lock.ts";
import { queuedFor } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import { reportOf } from "./brief.ts";
import { type Crew, ownWorkers } from "./crew.ts";
import { look } from "./look.ts";
import { enqueue } from "./message.ts";
import { placeWorker } from "./place.ts";
import { profileOf } from "./profile-of.ts";
import { drain } from "./queue.ts";
import { withKeyboard } from "./ready.ts";
import { type Remedy, remedyFor } from "./rebinding.ts";
import { launchedWith, relaunchCommand } from "./relaunch-command.ts";
import { type Found, findRemains, holdsConversation } from "./remains.ts";
import { isBeingLaunched } from "./reserve.ts";
import { startAgent } from "./start.ts";
import { reconcile } from "./survey.ts";

export interface RecoverOptions {
  /** By default, all of this lead's workers. */
  only?: Worker[];
  /** A match on pane, kind and directory is the worker. */
  confirmed: boolean;
  /** For a worker that a person had started, whose flags are not on record. */
  writable: string[];
  /** Whether a worker with no open brief is wanted all the same. */
  isWanted(worker: Worker): boolean;
}

export interface Recovery {
  worker: Worker;
  /** `running` needed nothing. `gone` left no pane, and nothing needs it. */
  state: "running" | "rebound" | "restarted" | "gone" | "lost";
  /** What was wrong with the agent that Herdr brought back. */
  noticed: string[];
  /** A pane with its old id, which was not proven to be its own and was left alone. */
  leftPane?: string;
  /** Its flags were not on record, so it was given those of a new launch. */
  hasNewFlags?: boolean;
  resumed?: boolean;
  /** It was told to go on with its open brief. */
  reminded?: boolean;
  fault?: Fault;
}

const REMINDER = "recover:";
const CUT_OFF = "Your turn was cut off. See what is already done, and do not do it twice.";

function unfinished({ ledger }: Crew, worker: Worker): Attempt | undefined {
  const attempt = latestAttempt(ledger, worker);
  return attempt?.state === "open" && !reportOf(attempt)?.sealed ? attempt : undefined;
}

/** The new binding and the reminder are stored together, so that a repeat neither loses nor doubles it. */
function bind(crew: Crew, worker: Worker, fields: Fields<Worker>, reminds: boolean): void {
  const { ledger } = crew;
  ledger.transaction(() => {
    const attempt = reminds ? unfinished(crew, worker) : undefined;
    const isQueued = queuedFor(ledger, worker).some(({ key }) => key.startsWith(REMINDER));
    // A brief that never went out is still its sender's to deliver.
    if (attempt?.brief && deliveryOf(ledger, attempt)?.entered && !isQueued) {
      enqueue(crew, worker, {
        key: `${REMINDER}${crypto.randomUUID()}`,
        line: pointerTo(attempt.brief, CUT_OFF),
      });
    }
    ledger.update("workers", worker, { ...fields, state: null, state_since: null, state_screen: null });
  });
}

function faultsOf(worker: Worker, found: Found | undefined): string[] {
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
  options: RecoverOptions,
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
  const words = relaunchCommand(worker, profileOf(crew.settings, worker), cwd, options.writable);
  findProgram(words[0] ?? worker.kind);
  return words;
}

/** Gives true when the agent is in its earlier conversation. */
async function start(crew: Crew, worker: Worker): Promise<boolean> {
  await placeWorker(crew, worker, { workspace: worker.name }, { cwd: canonical(worker.cwd ?? "") });
  const launch = JSON.stringify(launchedWith(worker, profileOf(crew.settings, worker)));
  const resumes = launch !== worker.launch;
  const started = await caught(() => withKeyboard(worker, () => startAgent(crew, worker)));
  if (!(started instanceof Fault)) return resumes;
  if (!resumes || started.code !== "start_failed") throw started;
  // A CLI keeps no record of a conversation that had no turn, and exits when asked to resume one.
  crew.ledger.update("workers", worker, { launch, session: null, stage: "placed", pgid: null });
  return await start(crew, worker);
}

async function apply(
  crew: Crew,
  session: Session,
  worker: Worker,
  remedy: Remedy,
  found: Found | undefined,
  options: RecoverOptions,
): Promise<void> {
  if (found && (remedy === "confirm" || remedy === "unfit")) throw refusal(worker, remedy, found);
  const { pane_id, terminal_id, tab_id } = found?.pane ?? {};
  if (found && remedy === "rebind")
    return bind(
      crew,
      worker,
      { pane_id, terminal_id, tab_id, pgid: found.pgid, stage: null },
      found.isAtRest,
    );
  const launch = JSON.stringify(
    commandFor(crew, session, worker, remedy === "reopen" ? undefined : pane_id, options),
  );
  if (pane_id && remedy === "replace") await crew.herdr.close(pane_id);
  const place: Fields<Worker> =
    remedy === "restart"
      ? { pane_id, terminal_id, tab_id, stage: "placed" }
      : { pane_id: "", terminal_id: crypto.randomUUID(), origin: "owned", stage: "placing", placing: null };
  bind(crew, worker, { ...place, launch, launcher: process.pid, pgid: null }, true);
}

async function recoverWorker(
  crew: Crew,
  session: Session,
  recovery: Recovery,
  options: RecoverOptions,
): Promise<void> {
  const { worker } = recovery;
  if (isBeingLaunched(worker)) return;
  const isUnderWay = worker.stage === "placing" ? worker.launch !== null : await look(crew, worker);
  if (!isUnderWay) {
    recovery.state = "lost";
    const remains = await findRemains(crew, session, worker);
    const isNeeded = unfinished(crew, worker) !== undefined || options.isWanted(worker);
    const remedy = remedyFor({
      remains,
      isNeeded,
      isOwned: worker.origin === "owned",
      isConfirmed: options.confirmed,
    });
    if (remedy === "leave") {
      recovery.state = "gone";
      return;
    }
    const hasNewFlags = worker.launch === null && remedy !== "rebind";
    recovery.noticed = faultsOf(worker, remains);
    await apply(crew, session, worker, remedy, remains, options);
    Object.assign(recovery, {
      state: "rebound",
      hasNewFlags,
      leftPane: remedy === "reopen" ? remains?.pane.pane_id : undefined,
    });
  }
  if (worker.stage) {
    recovery.state = "restarted";
    recovery.resumed = await start(crew, worker);
  }
  const { sent, fault } = await drain(crew, worker);
  recovery.reminded = sent.some(({ key }) => key.startsWith(REMINDER));
  if (fault && recovery.state !== "running") throw fault;
}

/** Brings back this lead's workers, as the same records, after a restart or a crash. Safe to kill and repeat. */
export function recover(crew: Crew, options: RecoverOptions): Promise<Recovery[]> {
  return withLock(`the recovery of ${crew.lead} on ${crew.herdr.socket}`, async () => {
    const workers = ownWorkers(crew).filter(({ id }) => options.only?.some((each) => each.id === id) ?? true);
    const session = await crew.herdr.session();
    const recoveries = await Promise.all(
      workers.map(async (worker) => {
        const recovery: Recovery = { worker, state: "running", noticed: [] };
        const fault = await caught(() => recoverWorker(crew, session, recovery, options));
        return fault instanceof Fault ? { ...recovery, fault } : recovery;
      }),
    );
    const back = recoveries.flatMap(({ worker, state }) =>
      state === "lost" || state === "gone" ? [] : worker,
    );
    await reconcile(crew, await crew.herdr.session(), back);
    return recoveries;
  });
}
