import { basename } from "node:path";
import { configHomeOf } from "../../agents/config-folder.ts";
import type { JournalTurn } from "../../agents/journal/turn.ts";
import type { Profile } from "../../agents/profile.ts";
import { profileOf } from "../../agents/profile-of.ts";
import { excerpt } from "../../agents/rows.ts";
import { endsInSentence, shellQuestion } from "../../agents/shell.ts";
import { readScreen, type View } from "../../agents/view.ts";
import { unlessPaneGone } from "../../herdr/request.ts";
import type { HerdrStatus, Pane, Processes, Session } from "../../herdr/schemas.ts";
import { latestDelivery } from "../../ledger/deliveries.ts";
import { type Worker, workerById } from "../../ledger/workers.ts";
import { Fault } from "../../util/fault.ts";
import { until } from "../../util/until.ts";
import { type Crew, ownWorkers } from "../crew.ts";
import { adoptedCommand } from "../launch/adopted-command.ts";
import { readJournal, withJournal } from "./journal.ts";
import { agentOf, conversationIn, paneOf, reconcile } from "./panes.ts";
import { countTokens } from "./tokens.ts";

const SHELL = /^-?(?:(?:ba|da|z|k|mk|c|tc|xon)?sh|fish|elvish|nu|pwsh)$/;
/** Herdr calls a Codex worker blocked for as long as prose like this is on its screen. */
const ASKS_IN_PROSE = /do you want to|would you like to|\[y\/n\]|yes \(y\)/i;

/** Herdr's status, corrected by the screen. */
export function correctedStatus(herdr: HerdrStatus, view: View): HerdrStatus {
  if (view.dialog !== null) return "blocked";
  if (view.working) return "working";
  if (view.composer === null) return herdr;
  // After a turn that ended in an error, Herdr can go on calling Grok working.
  if (herdr === "working" && (view.failure || view.limit)) return "idle";
  if (herdr === "blocked") return view.transcript.some((line) => ASKS_IN_PROSE.test(line)) ? "idle" : herdr;
  return herdr === "unknown" ? "idle" : herdr;
}

/** Herdr says busy and the screen does not: Herdr lags or is stuck, or a reply is streaming. */
export function isDisputed(status: HerdrStatus, view: View): boolean {
  return !isAtRest(status) && view.composer !== null && view.dialog === null && !view.working;
}

export function isAtRest(status: string): boolean {
  return status === "idle" || status === "done";
}

export function onlyShell({ foreground_processes: processes }: Processes): boolean {
  return processes.every(({ name }) => SHELL.test(name));
}

type Process = Processes["foreground_processes"][number];

export const namesAgent = (word: string, { kind, launch }: Profile): boolean =>
  [kind, launch.executable].includes(basename(word).replace(/\.(?:exe|js)$/, ""));

/** The second word counts too, for a CLI that is a script run by `node` or a shell. */
export const isAgentProcess = (
  { name, argv }: Processes["foreground_processes"][number],
  profile: Profile,
): boolean => [name, ...argv.slice(0, 2)].some((word) => namesAgent(word, profile));

/** The CLI's own process: not a shell script that wraps it, and not a helper that it has started. */
function agentProcess({ foreground_processes: all }: Processes, profile: Profile): Process | undefined {
  const own = all.filter(
    (each) => isAgentProcess(each, profile) && !SHELL.test(basename(each.argv[0] ?? "")),
  );
  return own.sort((a, b) => a.pid - b.pid)[0];
}

/** A killed agent leaves its composer on screen, so only the processes can say that it is there. */
export function holdsForeground(processes: Processes, pane: Pane, profile: Profile): boolean {
  const isNamed = processes.foreground_processes.some((each) => isAgentProcess(each, profile));
  return isNamed || (pane.agent === profile.kind && !onlyShell(processes));
}

/** One look at a living worker. */
export interface Observation {
  worker: Worker;
  pane: Pane;
  profile: Profile;
  view: View;
  status: HerdrStatus;
  /** Set before the agent has started: the shell is alone in the foreground, or is running some program. */
  shell?: "alone" | "busy";
  /** What its journal says of its last prompt. Only `observeAll` reads that, and only for a worker that is not in a turn. */
  turn?: JournalTurn;
  /** The agent's process, where `observe` could tell which that is. */
  process?: Process;
}

/** Longer than Herdr takes to notice that a turn has ended. */
const DISPUTE_MS = 1000;

function toObservation(worker: Worker, pane: Pane, profile: Profile, capture: string): Observation {
  const view = readScreen(capture, profile.screen);
  return { worker, pane, profile, view, status: correctedStatus(pane.agent_status, view) };
}

/** The pane of a worker whose agent has not started yet. */
function toShellObservation(
  worker: Worker,
  pane: Pane,
  profile: Profile,
  capture: string,
  processes: Processes,
): Observation {
  const view = readScreen(capture, undefined);
  const shell = onlyShell(processes) ? "alone" : "busy";
  // A shell that runs no program and shows a sentence in place of its prompt is waiting for a key.
  const dialog =
    shell === "alone" && endsInSentence(view.lines) ? excerpt(view.lines, 12) : shellQuestion(view.lines);
  return { worker, pane, profile, view: { ...view, dialog }, status: dialog ? "blocked" : "unknown", shell };
}

/** Reads the screen alone: one call. */
export async function rereadScreen(crew: Crew, { worker, pane, profile }: Observation): Promise<Observation> {
  return toObservation(worker, pane, profile, await crew.herdr.screen(pane));
}

function isStillThere(worker: Worker, pane: Pane, profile: Profile, processes: Processes): boolean {
  const isSame = worker.pgid === null || worker.pgid === processes.foreground_process_group_id;
  return isSame && holdsForeground(processes, pane, profile);
}

/** For an agent that a person started: its command line, to be stored once so that recovery can restart it. */
function flagsSeen(worker: Worker, profile: Profile, processes: Processes): string | undefined {
  if (worker.launch !== null) return undefined;
  const leader = processes.foreground_processes.find(
    ({ pid }) => pid === processes.foreground_process_group_id,
  );
  return JSON.stringify(adoptedCommand(leader?.argv ?? [], profile));
}

/** Checks that the same agent is still in the pane's foreground, and reads its screen. Undefined means gone. */
export async function observe(crew: Crew, worker: Worker): Promise<Observation | undefined> {
  const { herdr, ledger } = crew;
  if (worker.stage === "placing") return undefined;
  const { pane_id } = worker;
  const seen = await unlessPaneGone(
    Promise.all([herdr.pane(pane_id), herdr.processes(pane_id), herdr.screen({ pane_id })]),
  );
  if (seen?.[0].terminal_id !== worker.terminal_id) {
    const moved = paneOf(await herdr.session(), worker);
    if (!moved || moved.pane_id === pane_id) return undefined;
    ledger.update("workers", worker, { pane_id: moved.pane_id });
    return await observe(crew, worker);
  }
  const [pane, processes, capture] = seen;
  const profile = profileOf(crew.settings, worker);
  // The row is read again, because another command may have moved this launch on to its next stage.
  if (worker.stage) Object.assign(worker, workerById(ledger, worker.id));
  if (worker.stage === "placed" || !isStillThere(worker, pane, profile, processes)) {
    return worker.stage ? toShellObservation(worker, pane, profile, capture, processes) : undefined;
  }
  const pgid = processes.foreground_process_group_id;
  const launch = flagsSeen(worker, profile, processes);
  const session = conversationIn(pane, worker);
  const isNew = worker.pgid !== pgid || worker.config_home === null;
  const config_home = isNew
    ? configHomeOf(
        profile,
        processes.foreground_processes.map(({ pid }) => pid),
      )
    : undefined;
  ledger.update("workers", worker, {
    pane_id: pane.pane_id,
    pgid,
    stage: null,
    launch,
    session,
    config_home,
  });
  const live = pane.scroll?.offset_from_bottom ? await herdr.screen(pane) : capture;
  return { ...toObservation(worker, pane, profile, live), process: agentProcess(processes, profile) };
}

export async function requireObservation(crew: Crew, worker: Worker): Promise<Observation> {
  const observed = await observe(crew, worker);
  if (observed) return observed;
  throw new Fault("worker_gone", `${worker.name} is no longer running in pane ${worker.pane_id}`, {
    next: "Give the work to another worker, or start this one again",
  });
}

/** Like `requireObservation`. But if Herdr says working and the screen stays still for a second, it is idle. */
export async function observeSteadily(crew: Crew, worker: Worker): Promise<Observation> {
  const first = await requireObservation(crew, worker);
  if (!isDisputed(first.status, first.view)) return first;
  const isDecided = ({ status, view }: Observation): boolean =>
    !isDisputed(status, view) || !Bun.deepEquals(view.transcript, first.view.transcript);
  const last = await observeUntil(crew, worker, DISPUTE_MS, isDecided);
  return !isDecided(last) && last.status === "working" ? { ...last, status: "idle" } : last;
}

export function showsUsage({ profile, view }: Observation): boolean {
  return view.lines.some((line) => profile.usage?.title.test(line));
}

/** Whether the screen is a usage panel that our own `measure` opened, and has not closed yet. */
function showsOurUsage({ ledger }: Crew, observed: Observation): boolean {
  const { worker, profile, view } = observed;
  const last = latestDelivery(ledger, worker);
  const isAsked = last?.state === "pending" && last.entered === 1 && last.line === profile.usage?.command;
  return isAsked && view.composer === null && showsUsage(observed);
}

/** Reads a worker's screen, and trusts Herdr's snapshot for the rest unless something looks wrong. */
async function observeCheaply(
  crew: Crew,
  session: Session,
  worker: Worker,
): Promise<Observation | undefined> {
  const pane = paneOf(session, worker);
  if (!pane) return undefined;
  if (worker.stage || pane.agent !== worker.kind || agentOf(session, worker)?.name !== worker.name)
    return await observe(crew, worker);
  const capture = await unlessPaneGone(crew.herdr.screen(pane));
  if (capture === undefined) return undefined;
  const observed = toObservation(worker, pane, profileOf(crew.settings, worker), capture);
  // A dialog or an error ends a wait, and may be the last screen of an agent that Herdr has not yet seen die.
  const { limit, failure, dialog } = observed.view;
  if (!limit && !failure && !dialog) return observed;
  const sure = await observe(crew, worker);
  // Our own usage panel looks like a dialog, but needs nobody: the next delivery closes it.
  return sure && showsOurUsage(crew, sure)
    ? { ...sure, status: "idle", view: { ...sure.view, dialog: null } }
    : sure;
}

/** Looks at many workers and their journals, for reporting on them. Typing needs `observe`. */
export async function observeAll(crew: Crew, workers: Worker[]): Promise<(Observation | undefined)[]> {
  const session = await crew.herdr.session();
  const others = ownWorkers(crew).filter(({ id }) => !workers.some((worker) => worker.id === id));
  await reconcile(crew, session, [...workers, ...others]);
  return await Promise.all(
    workers.map(async (worker) => {
      const observed = await observeCheaply(crew, session, worker);
      if (!observed || observed.shell || observed.view.working) return observed;
      const { turn } = (await unlessPaneGone(readJournal(crew, observed))) ?? {};
      await countTokens(crew, observed);
      return { ...observed, turn, view: withJournal(observed.view, turn) };
    }),
  );
}

/** Herdr can see a dialog that no pattern of ours fits, and then the end of the screen stands for it. */
export const dialogText = (view: View): string => view.dialog ?? excerpt(view.lines);

/** Looks again and again until `holds` or the deadline, and gives the last look. */
export async function observeUntil(
  crew: Crew,
  worker: Worker,
  deadlineMs: number,
  holds: (now: Observation) => boolean,
): Promise<Observation> {
  let latest!: Observation;
  await until(deadlineMs, async () => {
    latest = await requireObservation(crew, worker);
    return holds(latest);
  });
  return latest;
}
