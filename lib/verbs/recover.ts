import { optional, text, toggle } from "../cli/options.ts";
import { type Crew, ownWorkers, paneOf, type Recovery, serves, takeOver } from "../crew/mod.ts";
import { identityOf } from "../git/repository.ts";
import { servingWorkers, type Worker } from "../ledger/workers.ts";
import { Fault } from "../util/fault.ts";
import { redact } from "../util/redact.ts";
import { selfLine } from "../util/shell.ts";
import { CONFIRM_PANES } from "./flags.ts";

// What the `recover` verbs of the driver, dispatch and the tower share: their flags and their result.

export const RECOVER_OPTIONS = {
  yes: CONFIRM_PANES,
  resend: toggle("Send an unconfirmed reminder again. Look at the pane first: it may have arrived"),
};

export const FROM = optional(
  text("PANE", "With --take-over: the earlier lead's pane, where there were several"),
);

/** Gives the `recover` command with these flags, as a line to print. */
type RecoverLine = (...flags: string[]) => string;

/**
 * After a restart the lead itself may be in another pane. With `--take-over`, this takes over the lost workers that
 * the earlier pane led. It throws `serves_another` if there are such workers and that flag is missing, or if several
 * panes led them and `--from` names none.
 */
export async function claimLostWorkers(
  crew: Crew,
  flags: { "take-over": boolean; from: string | undefined },
  line: RecoverLine,
): Promise<void> {
  if (!flags["take-over"] && ownWorkers(crew).length > 0) return;
  const session = await crew.herdr.session();
  const here = identityOf(".");
  const isLostHere = (worker: Worker): boolean =>
    !paneOf(session, worker) && identityOf(worker.cwd ?? "/") === here;
  const theirs = servingWorkers(crew.ledger, crew.herdr.socket)
    .filter((worker) => worker.workflow === crew.workflow && !serves(worker, crew))
    .filter((worker) => (flags.from ? worker.lead === flags.from : isLostHere(worker)));
  const [lead, ...more] = new Set(theirs.map((worker) => worker.lead));
  if (!lead) return;
  if (flags["take-over"] && more.length === 0) return takeOver(crew, lead);
  const message = `This repository's lost workers were led from pane ${[lead, ...more].join(", ")}`;
  throw new Fault("serves_another", message, {
    next: `To lead them from here: ${line("--take-over", "--from", lead)}`,
  });
}

/** A reminder that is in doubt is an error too: the worker would sit on its open brief until it counted as stalled. */
function faultOf({ worker, fault, isInDoubt }: Recovery): Fault | undefined {
  if (!isInDoubt) return fault;
  const message = `${worker.name} is back, but was not seen to take the reminder of its brief`;
  return new Fault("delivery_unconfirmed", message, {
    next: `Look at pane ${worker.pane_id}, and if the reminder did not arrive`,
  });
}

function describe(recovery: Recovery): object {
  const { worker, state, noticed, leftPane, hasNewFlags, resumed, reminded } = recovery;
  const fault = faultOf(recovery);
  return {
    agent: worker.name,
    kind: worker.kind,
    state,
    pane_id: state === "gone" || state === "lost" ? null : worker.pane_id,
    cwd: worker.cwd,
    conversation: resumed === undefined ? undefined : resumed ? "resumed" : "new",
    flags: hasNewFlags ? "Its own flags were not on record, so it has those of a new launch" : undefined,
    reminded: Boolean(reminded),
    noticed: noticed.length > 0 ? noticed : undefined,
    left_pane: leftPane,
    error: fault && { ...fault.toJSON(), message: redact(fault.message) },
  };
}

/** `then` is the command to run once every worker is back. */
export function recoveryResult(
  recoveries: Recovery[],
  confirmed: boolean,
  line: RecoverLine,
  then: string,
): { state: "recovered" | "blocked" | "needs_person" | "error"; workers: object[]; next: string } {
  const workers = recoveries.map(describe);
  const faults = recoveries.flatMap((each) => faultOf(each) ?? []);
  const worst = faults.find(({ kind }) => kind === "tool") ?? faults[0];
  if (!worst) return { state: "recovered", workers, next: then };
  const again = line(
    ...(worst.code === "needs_confirmation" || confirmed ? ["--yes"] : []),
    ...(worst.code === "delivery_unconfirmed" ? ["--resend"] : []),
  );
  const state = worst.kind === "tool" ? "error" : worst.code === "agent_blocked" ? "blocked" : "needs_person";
  return { state, workers, next: `${worst.next ?? "Repeat the command"}: ${again}` };
}

export const recoverSelf: RecoverLine = (...flags) => selfLine("recover", ...flags);
