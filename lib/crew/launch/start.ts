import type { Profile } from "../../agents/profile.ts";
import { excerpt } from "../../agents/rows.ts";
import { endsInPrompt, shellQuestion } from "../../agents/shell.ts";
import { loadRepoSettings } from "../../config/repo.ts";
import { identityOf } from "../../git/repository.ts";
import { refusalOf } from "../../herdr/request.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { ErrorCode } from "../../util/error-codes.ts";
import { Fault } from "../../util/fault.ts";
import { FORGE_TOKENS } from "../../util/forge-tokens.ts";
import { canonical, isWithin } from "../../util/paths.ts";
import { shellLine } from "../../util/shell.ts";
import { findProgram } from "../../util/subprocess.ts";
import { heldFor, until } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import { isAtRest, type Observation, observe, onlyShell } from "../observe/observe.ts";
import { agentOf } from "../observe/panes.ts";
import { blockedFault, hasDrawn } from "../send/preflight.ts";

export const AGENT_START_MS = 30_000;
/** A shell whose screen stands still this long is taken to be at its prompt, even if we do not recognise that. */
const ODD_PROMPT_MS = 1000;
/** A shell that is still at its prompt this long after the launch command means that the agent has exited. */
const EXITED_MS = 500;
/** How long a question must stay on screen to count. A start-up file can print one and go on by itself. */
const QUESTION_MS = 300;
/** The same for a plain sentence. It is longer because a slow start-up often shows a greeting for some seconds. */
const GREETING_MS = 4000;
const MAX_INTERRUPTS = 6;

/** Assignments to put before the command. They are worked out at each start, so revoked trust stays revoked. */
function trustVariables({ cwd }: Worker, { launch }: Profile, words: string[]): string[] {
  const { environment } = launch.entrusted;
  if (!environment || !cwd || !loadRepoSettings(identityOf(cwd)).trusted) return [];
  return Object.entries(environment(words)).map(([name, value]) => `${name}=${shellLine(value)}`);
}

/** The folder that the agent runs in, if that is outside the worker's own. */
function strayFolder({ worker, process: agent }: Observation): string | undefined {
  const found = agent?.cwd;
  return found && worker.cwd && !isWithin(worker.cwd, canonical(found)) ? found : undefined;
}

/** A pane opens without the forge's token, but a shell's start-up file or a Herdr restart can bring it back. */
function blankForgeTokens({ cwd }: Worker): string[] {
  const forge = cwd && loadRepoSettings(identityOf(cwd)).forge;
  return forge === "gitea" || forge === "forgejo" ? FORGE_TOKENS.map((name) => `${name}=`) : [];
}

/** Puts a worker that is started again back in the config folder, and so on the account, that it had. */
function configVariable({ config_home }: Worker, { configFolder }: Profile): string[] {
  return config_home && configFolder ? [`${configFolder.variable}=${shellLine(config_home)}`] : [];
}

/** Types the launch command. `bypassAliases` skips any alias or function of that name in the user's shell. */
async function typeCommand(crew: Crew, observed: Observation, bypassAliases: boolean): Promise<void> {
  const { worker, pane, profile } = observed;
  const [executable = "", ...args]: string[] = JSON.parse(worker.launch ?? "[]");
  // The shell's start-up files may have changed folder.
  const hasMoved = bypassAliases || canonical(pane.foreground_cwd ?? worker.cwd ?? "") !== worker.cwd;
  const variables = [
    ...blankForgeTokens(worker),
    ...configVariable(worker, profile),
    ...trustVariables(worker, profile, [executable, ...args]),
  ];
  const command = [
    ...variables,
    shellLine(bypassAliases ? findProgram(executable) : executable, ...args),
  ].join(" ");
  const text = hasMoved ? `${shellLine("cd", worker.cwd ?? "")}; ${command}` : command;
  const typeIt = (): Promise<void> =>
    crew.herdr.send("pane.send_input", { pane_id: pane.pane_id, text, keys: ["enter"] });
  crew.ledger.update("workers", worker, { stage: "starting", pgid: null });
  // Herdr can start only a kind's own executable, where the shell is and with no variables.
  // The next look gives this agent its name.
  if (hasMoved || variables.length > 0 || executable !== profile.launch.executable) return await typeIt();
  try {
    await crew.herdr.startAgent(pane.pane_id, worker.name, worker.kind, args);
  } catch (error) {
    if (!refusalOf(error)) throw error;
    // If an earlier agent exited at once, Herdr still waits for it and refuses a second start. Typed by hand, the new
    // agent takes over that pending start and its name.
    if (agentOf(await crew.herdr.session(), worker)?.launch_pending) return await typeIt();
    crew.ledger.update("workers", worker, { stage: "placed" });
    if (refusalOf(error) !== "agent_pane_busy") throw error;
  }
}

/** Ends an agent that this launch has only just started. Gives whether its shell came back. Some CLIs need Ctrl-C twice. */
async function interruptAgent({ herdr }: Crew, { pane_id }: Worker): Promise<boolean> {
  for (let presses = 0; presses < MAX_INTERRUPTS; presses++) {
    await herdr.press(pane_id, ["ctrl+c"]);
    if (await until(EXITED_MS, async () => onlyShell(await herdr.processes(pane_id)))) return true;
  }
  return false;
}

/** Whether start-up is over. A checked profile can tell from the screen; for other kinds Herdr must say so. */
async function isUp(crew: Crew, observed: Observation): Promise<boolean> {
  const { worker, profile, view, pane } = observed;
  if (profile.checked && (view.started || view.working)) return true;
  // Herdr calls any agent ready after about 4 s, even one that has drawn nothing.
  if (!isAtRest(pane.agent_status) || !hasDrawn(observed) || (profile.checked && view.composer === null))
    return false;
  return agentOf(await crew.herdr.session(), worker)?.launch_pending === false;
}

function failure(worker: Worker, code: ErrorCode, problem: string, lines: string[]): Fault {
  const words: string[] = JSON.parse(worker.launch ?? "[]");
  return new Fault(code, `${worker.name} (${worker.kind}) ${problem}`, {
    kind: "tool",
    next: `Find out why by running it in a Herdr pane: ${shellLine(...words)}`,
    details: { screen: excerpt(lines, 12) },
  });
}

/**
 * Takes a worker from the shell in its new pane to an agent that can be briefed. The caller must hold the pane's
 * lock. A question from the shell or the agent gets no key, and is thrown as `agent_blocked`.
 */
export async function startAgent(
  crew: Crew,
  worker: Worker,
  deadlineMs = AGENT_START_MS,
): Promise<Observation> {
  const stoodStill = heldFor(ODD_PROMPT_MS);
  const backAtPrompt = heldFor(EXITED_MS);
  const keptAsking = heldFor(QUESTION_MS);
  const keptWaiting = heldFor(GREETING_MS);
  let bypassAliases = false;
  // If the stage is already `starting`, a killed launch may have stored that and died before it typed anything.
  let mayBeUntyped = worker.stage === "starting";
  let lines: string[] = [];
  const up = await until(deadlineMs, async () => {
    const observed = await observe(crew, worker);
    if (!observed) {
      const last = await crew.herdr.screen(worker).catch(() => lines.join("\n"));
      throw failure(worker, "start_failed", "exited as it started", last.split(/\r?\n/));
    }
    const isStill = stoodStill(lines.length > 0 && Bun.deepEquals(lines, observed.view.lines));
    lines = observed.view.lines;
    if (!observed.shell) {
      const stray = strayFolder(observed);
      if (stray) {
        // A wrapper of the user's has changed folder, or a slow start-up file did so after we looked.
        // Back at `placed`, the worker takes no brief.
        crew.ledger.update("workers", worker, { stage: "placed", pgid: null });
        if (bypassAliases || !(await interruptAgent(crew, worker)))
          throw failure(worker, "start_failed", `started in "${stray}", not in "${worker.cwd}"`, lines);
        bypassAliases = true;
        return false;
      }
      if (observed.status === "blocked") throw blockedFault(observed);
      return (await isUp(crew, observed)) && observed;
    }
    const waitsForKey = worker.stage === "placed" && observed.status === "blocked";
    if (keptAsking(waitsForKey && shellQuestion(lines) !== null) || keptWaiting(waitsForKey))
      throw blockedFault(observed);
    const isAtPrompt =
      observed.shell === "alone" && observed.status !== "blocked" && (endsInPrompt(lines) || isStill);
    if (worker.stage === "placed") {
      if (isAtPrompt) await typeCommand(crew, observed, bypassAliases);
    } else if (backAtPrompt(isAtPrompt)) {
      if (!mayBeUntyped) throw failure(worker, "start_failed", "exited as it started", lines);
      mayBeUntyped = false;
      // Restarts the timer for the command that is typed next.
      backAtPrompt(false);
      crew.ledger.update("workers", worker, { stage: "placed" });
    }
    return false;
  });
  if (up) return up;
  throw failure(worker, "start_timeout", `was not ready after ${deadlineMs / 1000} s`, lines);
}
