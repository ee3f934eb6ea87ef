import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { profileOf } from "../../agents/profile-of.ts";
import type { Session } from "../../herdr/schemas.ts";
import type { Fields } from "../../ledger/ledger.ts";
import { withLock } from "../../ledger/lock.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught, Fault } from "../../util/fault.ts";
import { canonical } from "../../util/paths.ts";
import { findProgram } from "../../util/subprocess.ts";
import { type Crew, ownWorkers } from "../crew.ts";
import { placeWorker } from "../launch/place.ts";
import { isBeingLaunched } from "../launch/reserve.ts";
import { startAgent } from "../launch/start.ts";
import { withClosingLock } from "../membership.ts";
import { observe } from "../observe/observe.ts";
import { conversationIn, reconcile } from "../observe/panes.ts";
import { withPaneLock } from "../send/preflight.ts";
import { drainQueue } from "../send/queue.ts";
import { unfinishedAttempt } from "../supervise/report.ts";
import {
  chooseRecovery,
  findLostPane,
  holdsConversation,
  type LostPane,
  type RecoveryAction,
} from "./diagnose.ts";
import { launchedWith, relaunchCommand } from "./relaunch-command.ts";
import { doubtedReminder, isReminder, remind } from "./reminder.ts";

/** Stores the worker's new pane and queues its reminder in one transaction, so a repeat neither loses nor doubles it. */
function bind(crew: Crew, worker: Worker, fields: Fields<Worker>, reminds: boolean): void {
  const { ledger } = crew;
  ledger.transaction(() => {
    if (reminds) remind(crew, worker);
    ledger.update("workers", worker, { ...fields, state: null, state_since: null, state_screen: null });
  });
}

export function faultsOf(worker: Worker, found: LostPane | undefined): string[] {
  if (found?.holds !== "agent" || !(found.isProven || found.isInPlace)) return [];
  return [
    ...(found.lacksFlags ? ["it is running without its launch flags"] : []),
    ...(found.lacksConfigFolder ? [`it is running without its config folder "${worker.config_home}"`] : []),
    ...(found.isInPlace ? [] : [`it is in "${found.directory}", not in "${worker.cwd}"`]),
  ];
}

function refusal(worker: Worker, remedy: "confirm" | "unfit", found: LostPane): Fault {
  const { pane_id } = found.pane;
  if (remedy === "confirm") {
    const message = `Pane ${pane_id} runs ${worker.kind} in ${worker.name}'s directory, but nothing proves that it is ${worker.name}`;
    return new Fault("needs_confirmation", message, {
      next: "Ask the user. If it is, repeat the command with --yes",
    });
  }
  const message = `${worker.name} is back in pane ${pane_id}, but ${faultsOf(worker, found).join(", and ")}`;
  return new Fault("worker_unfit", message, {
    next: "Have a person end that agent, then repeat the command, which starts it as it should be",
  });
}

/** The command that restarts the worker. It throws first if the start would fail, or would run the agent twice. */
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
  const report = unfinishedAttempt(crew.ledger, worker)?.report;
  const words = relaunchCommand(
    worker,
    profileOf(crew.settings, worker),
    cwd,
    report ? [...writable, dirname(report)] : writable,
  );
  findProgram(words[0] ?? worker.kind);
  return words;
}

/** Opens a pane if needed and starts the agent in it. Gives true if it resumed its earlier conversation. */
export async function restart(crew: Crew, worker: Worker): Promise<boolean> {
  const place = worker.tab_group ? { tab: worker.tab_group } : { workspace: worker.name };
  await placeWorker(crew, worker, place, { cwd: canonical(worker.cwd ?? "") });
  const launch = JSON.stringify(launchedWith(worker, profileOf(crew.settings, worker)));
  const resumes = launch !== worker.launch;
  const started = await caught(() => withPaneLock(worker, () => startAgent(crew, worker)));
  if (!(started instanceof Fault)) return resumes;
  if (!resumes || started.code !== "start_failed") throw started;
  // Resuming failed, so start afresh. A CLI keeps no record of a conversation with no turn, and exits if asked for it.
  crew.ledger.update("workers", worker, { launch, session: null, stage: "placed", pgid: null });
  return await restart(crew, worker);
}

/** Carries out the chosen action: takes the agent that was found as the worker, or prepares its row for `restart`. */
export async function applyRecovery(
  crew: Crew,
  worker: Worker,
  remedy: RecoveryAction,
  found: LostPane | undefined,
  writable: string[],
): Promise<void> {
  if (found && (remedy === "confirm" || remedy === "unfit")) throw refusal(worker, remedy, found);
  // The pane is the worker's, so its conversation id is newer than the stored one if they differ.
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
  // A new snapshot, because the earlier one may still list an agent that had just ended.
  const session = await crew.herdr.session();
  const launch = JSON.stringify(
    commandFor(crew, session, worker, remedy === "reopen" ? undefined : pane_id, writable),
  );
  if (pane_id && remedy === "replace") await withClosingLock(crew, () => crew.herdr.close(pane_id));
  const place: Fields<Worker> =
    remedy === "restart"
      ? { pane_id, terminal_id, tab_id, stage: "placed" }
      : { pane_id: "", terminal_id: crypto.randomUUID(), origin: "owned", stage: "placing", placing: null };
  bind(crew, worker, { ...place, launch, launcher: process.pid, pgid: null }, true);
}

interface RecoverOptions {
  /** By default, all of this lead's workers. */
  only?: Worker[];
  /** The user confirms that a pane with the same id, kind and directory is the worker. */
  yes: boolean;
  /** Send a reminder again although it may have arrived. */
  resend?: boolean;
  /** Folders to let a worker write, if its launch flags are not on record. */
  writable?: string[];
  /** Whether a worker with no open brief is wanted all the same. */
  isWanted?(worker: Worker): boolean;
  /** The label for a pane in which a worker is started again. */
  paneLabel?(worker: Worker): string | null;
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
  /** Its reminder was entered, and neither its screen nor a turn shows that it arrived. */
  isInDoubt?: boolean;
  fault?: Fault;
}

async function recoverWorker(
  crew: Crew,
  session: Session,
  recovery: Recovery,
  options: RecoverOptions,
): Promise<void> {
  const { worker } = recovery;
  if (isBeingLaunched(worker)) return;
  const isUnderWay = worker.stage === "placing" ? worker.launch !== null : await observe(crew, worker);
  if (!isUnderWay) {
    recovery.state = "lost";
    const remains = await findLostPane(crew, session, worker);
    const isNeeded =
      unfinishedAttempt(crew.ledger, worker) !== undefined || Boolean(options.isWanted?.(worker));
    const remedy = chooseRecovery({
      remains,
      isNeeded,
      isOwned: worker.origin === "owned",
      isConfirmed: options.yes,
    });
    if (remedy === "leave") {
      recovery.state = "gone";
      return;
    }
    const hasNewFlags = worker.launch === null && remedy !== "rebind";
    recovery.noticed = faultsOf(worker, remains);
    await applyRecovery(crew, worker, remedy, remains, options.writable ?? []);
    Object.assign(recovery, {
      state: "rebound",
      hasNewFlags,
      leftPane: remedy === "reopen" ? remains?.pane.pane_id : undefined,
    });
  }
  if (worker.stage) {
    const resumed = await caught(() => restart(crew, worker));
    const label = options.paneLabel?.(worker);
    if (label) await caught(() => crew.herdr.label("pane", worker.pane_id, label));
    recovery.state = resumed instanceof Fault && resumed.code !== "agent_blocked" ? "lost" : "restarted";
    if (resumed instanceof Fault) throw resumed;
    recovery.resumed = resumed;
  }
  const { sent, fault } = await drainQueue(crew, worker, {
    through: doubtedReminder(crew, worker),
    resend: options.resend,
  });
  recovery.reminded = sent.some((message) => isReminder(message) && message.state === "delivered");
  if (fault && recovery.state !== "running") throw fault;
  recovery.isInDoubt = doubtedReminder(crew, worker) && (await observe(crew, worker))?.status !== "working";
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
