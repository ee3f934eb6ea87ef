import { configHomeOf } from "../../agents/config-folder.ts";
import { profileOf } from "../../agents/profile-of.ts";
import { endsInPrompt } from "../../agents/shell.ts";
import { readScreen } from "../../agents/view.ts";
import { unlessPaneGone } from "../../herdr/request.ts";
import { folderOfPane, type Pane, type Processes, type Session } from "../../herdr/schemas.ts";
import { servingWorkers, type Worker } from "../../ledger/workers.ts";
import { canonical } from "../../util/paths.ts";
import { until } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import { correctedStatus, holdsForeground, isAtRest, onlyShell } from "../observe/observe.ts";
import { callerPane, paneOf } from "../observe/panes.ts";
import { launchedWith } from "./relaunch-command.ts";

/** A pane that may be a lost worker's, and what runs in it now. */
export interface PaneFacts {
  /** It is surely the worker's pane, by its terminal or its conversation id. Otherwise only the pane id matches. */
  isProven: boolean;
  /** A `shell` is at an empty prompt. One with a line typed is `other`. */
  holds: "shell" | "agent" | "other";
  isInPlace: boolean;
  /** The agent ended in this terminal. A killed one leaves it in a mode where Enter runs nothing, so it is not reused. */
  agentEndedHere: boolean;
  /** For an agent: it lacks flags that it was launched with. */
  lacksFlags: boolean;
  /** For an agent: it is not in the config folder that it had, so it may be on another account. */
  lacksConfigFolder: boolean;
  /** For an agent: it is at its prompt, with nothing typed. */
  isAtRest: boolean;
}

interface Case {
  remains: PaneFacts | undefined;
  isOwned: boolean;
  /** It has an open brief, or a task counts on it. */
  isNeeded: boolean;
  /** A person said that a match on pane, kind and directory is the worker. */
  isConfirmed: boolean;
}

export type RecoveryAction =
  /** Take the running agent for the worker. */
  | "rebind"
  /** Start it in the pane's shell. */
  | "restart"
  /** Close the pane, and start it in a new one. */
  | "replace"
  /** Leave the pane alone, and start it in a new one. */
  | "reopen"
  | "confirm"
  /** The agent has the wrong flags or folder, but its pane is not ours to close, or is in use. A person must end it. */
  | "unfit"
  | "leave";

function remedyForAgent(remains: PaneFacts, { isOwned }: Case): RecoveryAction {
  if (remains.isInPlace && !remains.lacksFlags && !remains.lacksConfigFolder) return "rebind";
  return isOwned && remains.isAtRest ? "replace" : "unfit";
}

/** A pane is touched only when it is proven to be the worker's, or a person has confirmed it. */
export function chooseRecovery(facts: Case): RecoveryAction {
  const { remains, isOwned, isNeeded, isConfirmed } = facts;
  const isLikely = remains && remains.holds !== "other" && (remains.isProven || remains.isInPlace);
  if (!isLikely) return isNeeded ? "reopen" : "leave";
  if (!remains.isProven && !isConfirmed) return remains.holds === "agent" ? "confirm" : "reopen";
  if (remains.holds === "agent") return remedyForAgent(remains, facts);
  if (remains.isInPlace && !remains.agentEndedHere) return "restart";
  return isOwned ? "replace" : "reopen";
}

export interface LostPane extends PaneFacts {
  pane: Pane;
  pgid: number | null;
  directory: string;
}

/** Herdr may be about to resume an agent by itself, and one that it has resumed needs a moment to draw. */
const RESUMING_MS = 5000;

export const holdsConversation = (pane: Pane, worker: Worker): boolean =>
  worker.session !== null && pane.agent_session?.value === worker.session;

/** Only the row's last character is tested. A prompt such as "➜ app" may have a command typed after its glyph. */
const isPromptEmpty = (lines: string[]): boolean => endsInPrompt([lines.at(-1)?.trim().at(-1) ?? ""]);

/** The pane most likely to be the lost worker's. The caller's, a lead's and other workers' panes are ruled out. */
async function likelyPane(crew: Crew, session: Session, worker: Worker): Promise<Pane | undefined> {
  const others = servingWorkers(crew.ledger, worker.socket).filter(({ id }) => id !== worker.id);
  const own = await callerPane(crew, session);
  const free = session.panes.filter(
    (pane) =>
      pane.terminal_id !== own?.terminal_id &&
      !others.some((other) => other.terminal_id === pane.terminal_id || other.lead === pane.pane_id),
  );
  return (
    paneOf({ ...session, panes: free }, worker) ??
    free.find((pane) => holdsConversation(pane, worker)) ??
    free.find(
      (pane) => pane.pane_id === worker.pane_id && !others.some((other) => holdsConversation(pane, other)),
    )
  );
}

async function examine(crew: Crew, worker: Worker, pane: Pane, processes: Processes): Promise<LostPane> {
  const profile = profileOf(crew.settings, worker);
  const isAgent = holdsForeground(processes, pane, profile);
  const view = readScreen(await crew.herdr.screen(pane), isAgent ? profile.screen : undefined);
  const pgid = processes.foreground_process_group_id ?? null;
  const flags = launchedWith(worker, profile).slice(1);
  const hasFlags = processes.foreground_processes.some(({ argv }) =>
    flags.every((flag) => argv.includes(flag)),
  );
  const configHome = configHomeOf(
    profile,
    processes.foreground_processes.map(({ pid }) => pid),
  );
  const directory = canonical(folderOfPane(pane) ?? "/");
  const isSameTerminal = pane.terminal_id === worker.terminal_id;
  return {
    pane,
    pgid,
    directory,
    // In the worker's old terminal, a running agent is not the worker (which is lost), but one that a person started.
    isProven: isSameTerminal ? !isAgent : holdsConversation(pane, worker),
    holds: isAgent ? "agent" : onlyShell(processes) && isPromptEmpty(view.lines) ? "shell" : "other",
    isInPlace: directory === canonical(worker.cwd ?? "/"),
    agentEndedHere: isSameTerminal,
    lacksFlags: isAgent && pgid !== worker.pgid && !hasFlags,
    lacksConfigFolder:
      isAgent && Boolean(worker.config_home) && configHome !== undefined && configHome !== worker.config_home,
    isAtRest: isAtRest(correctedStatus(pane.agent_status, view)) && !view.composer && !view.background,
  };
}

/** Looks for the pane of a worker that is not where the ledger says, and examines it. It changes nothing. */
export async function findLostPane(
  crew: Crew,
  session: Session,
  worker: Worker,
): Promise<LostPane | undefined> {
  const likely = await likelyPane(crew, session, worker);
  if (!likely) return undefined;
  // A pane whose agent Herdr has yet to resume is listed, but has no process to ask about.
  await until(RESUMING_MS, () => unlessPaneGone(crew.herdr.processes(likely.pane_id)));
  let found: LostPane | undefined;
  await until(RESUMING_MS, async () => {
    const [pane, processes] = await Promise.all([
      crew.herdr.pane(likely.pane_id),
      crew.herdr.processes(likely.pane_id),
    ]);
    found =
      pane.terminal_id === likely.terminal_id ? await examine(crew, worker, pane, processes) : undefined;
    // Wait until Herdr has recognised the agent, because until then it cannot be given its name back.
    if (found?.holds === "agent") return pane.agent && (found.isAtRest || pane.agent_status !== "unknown");
    if (!found || pane.agent) return !found || (found.holds === "other" && pane.agent !== worker.kind);
    // A restored pane's shell needs a moment to draw its prompt.
    return found.holds === "shell" || pane.terminal_id === worker.terminal_id;
  });
  return found;
}
