import type { Profile } from "../../agents/profile.ts";
import { excerpt } from "../../agents/rows.ts";
import { endsInPrompt } from "../../agents/shell.ts";
import { loadRepoSettings } from "../../config/repo.ts";
import { identityOf } from "../../git/repository.ts";
import { refusalOf } from "../../herdr/request.ts";
import type { Worker } from "../../ledger/workers.ts";
import type { ErrorCode } from "../../util/error-codes.ts";
import { Fault } from "../../util/fault.ts";
import { shellLine } from "../../util/shell.ts";
import { heldFor, until } from "../../util/until.ts";
import type { Crew } from "../crew.ts";
import { isAtRest, type Observation, observe } from "../observe/observe.ts";
import { agentOf } from "../observe/panes.ts";
import { blockedFault } from "../send/preflight.ts";

const AGENT_START_MS = 30_000;
/** A shell whose screen stands still this long is at its prompt, whatever that looks like. */
const ODD_PROMPT_MS = 1000;
/** Long enough for a shell to have started what was typed. */
const EXITED_MS = 500;
/** A shell's start-up can print a line that reads like a question, and go on. */
const QUESTION_MS = 300;

/** Assignments to put before the command. They are worked out at each start, so revoked trust stays revoked. */
function trustVariables({ cwd }: Worker, { launch }: Profile, words: string[]): string[] {
  const { environment } = launch.entrusted;
  if (!environment || !cwd || !loadRepoSettings(identityOf(cwd)).trusted) return [];
  return Object.entries(environment(words)).map(([name, value]) => `${name}=${shellLine(value)}`);
}

async function typeCommand(crew: Crew, { worker, pane, profile }: Observation): Promise<void> {
  const [executable = "", ...args]: string[] = JSON.parse(worker.launch ?? "[]");
  crew.ledger.update("workers", worker, { stage: "starting" });
  const variables = trustVariables(worker, profile, [executable, ...args]);
  const typeIt = (): Promise<void> =>
    crew.herdr.send("pane.send_input", {
      pane_id: pane.pane_id,
      text: [...variables, shellLine(executable, ...args)].join(" "),
      keys: ["enter"],
    });
  // Herdr starts only a kind's own executable, with no variables. The next look at this agent gives it its name.
  if (executable !== profile.launch.executable || variables.length > 0) return await typeIt();
  try {
    await crew.herdr.startAgent(pane.pane_id, worker.name, worker.kind, args);
  } catch (error) {
    if (!refusalOf(error)) throw error;
    // An agent that exited at once leaves Herdr waiting for it, and the next one takes its place and name.
    if (agentOf(await crew.herdr.session(), worker)?.launch_pending) return await typeIt();
    crew.ledger.update("workers", worker, { stage: "placed" });
    if (refusalOf(error) !== "agent_pane_busy") throw error;
  }
}

/** A checked profile sees for itself that start-up is over. Anything else waits for Herdr to say so. */
async function isUp(crew: Crew, { worker, profile, view, pane }: Observation): Promise<boolean> {
  if (profile.checked && (view.started || view.working)) return true;
  if (!isAtRest(pane.agent_status) || (profile.checked && view.composer === null)) return false;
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
 * Takes a placed worker from its shell to an agent that can be briefed. The caller holds the keyboard.
 * A question from the shell or the agent gets no key, and is thrown as `agent_blocked`.
 */
export async function startAgent(
  crew: Crew,
  worker: Worker,
  deadlineMs = AGENT_START_MS,
): Promise<Observation> {
  const stoodStill = heldFor(ODD_PROMPT_MS);
  const backAtPrompt = heldFor(EXITED_MS);
  const keptAsking = heldFor(QUESTION_MS);
  // A killed launch may have died just before it typed the command.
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
      if (observed.status === "blocked") throw blockedFault(observed);
      return (await isUp(crew, observed)) && observed;
    }
    if (keptAsking(worker.stage === "placed" && observed.status === "blocked")) throw blockedFault(observed);
    const isAtPrompt =
      observed.shell === "alone" && observed.status !== "blocked" && (endsInPrompt(lines) || isStill);
    if (worker.stage === "placed") {
      if (isAtPrompt) await typeCommand(crew, observed);
    } else if (backAtPrompt(isAtPrompt)) {
      if (!mayBeUntyped) throw failure(worker, "start_failed", "exited as it started", lines);
      mayBeUntyped = backAtPrompt(false);
      crew.ledger.update("workers", worker, { stage: "placed" });
    }
    return false;
  });
  if (up) return up;
  throw failure(worker, "start_timeout", `was not ready after ${deadlineMs / 1000} s`, lines);
}
