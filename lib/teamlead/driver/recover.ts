import type { Command, Reply } from "../../cli/command.ts";
import { optional, text, toggle, type Values } from "../../cli/options.ts";
import { type Crew, ownWorkers, paneOf, type Recovery, recover, serves, takeOver } from "../../crew/mod.ts";
import { identityOf } from "../../git/repository.ts";
import { servingWorkers } from "../../ledger/workers.ts";
import { Fault } from "../../util/fault.ts";
import { redact } from "../../util/redact.ts";
import { CONFIRM_PANES } from "../../verbs/flags.ts";
import { LEAD_OPTIONS } from "../lead.ts";
import { worktreeRoot } from "../steps/worktree-place.ts";
import { taskLine } from "./context.ts";
import { reservations } from "./tables.ts";
import { verb } from "./verb.ts";

const OPTIONS = {
  yes: CONFIRM_PANES,
  resend: toggle("Send an unconfirmed reminder again. Look at the pane first: it may have arrived"),
  from: optional(text("PANE", "With --take-over: the earlier lead's pane, where there were several")),
  ...LEAD_OPTIONS,
};

type Flags = Values<typeof OPTIONS>;

/** After a restart the lead itself may be in another pane. */
async function claimTeam(crew: Crew, flags: Flags): Promise<void> {
  if (!flags["take-over"] && ownWorkers(crew).length > 0) return;
  const session = await crew.herdr.session();
  const here = identityOf(".");
  const theirs = servingWorkers(crew.ledger, crew.herdr.socket).filter((worker) => {
    const isLostHere = !paneOf(session, worker) && identityOf(worker.cwd ?? "/") === here;
    return (
      worker.workflow === crew.workflow &&
      !serves(worker, crew) &&
      (flags.from ? worker.lead === flags.from : isLostHere)
    );
  });
  const [lead, ...more] = new Set(theirs.map((worker) => worker.lead));
  if (!lead) return;
  if (flags["take-over"] && more.length === 0) return takeOver(crew, lead);
  throw new Fault(
    "serves_another",
    `This repository's lost workers were led from pane ${[lead, ...more].join(", ")}`,
    {
      next: `To lead them from here: ${taskLine({ flags }, "recover", "--take-over", "--from", lead)}`,
    },
  );
}

function describe({
  worker,
  state,
  noticed,
  leftPane,
  hasNewFlags,
  resumed,
  reminded,
  fault,
}: Recovery): object {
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

/** Such a worker would rest on its open brief until a wait called it stalled. */
function withDoubt(recovery: Recovery): Recovery {
  if (!recovery.isInDoubt) return recovery;
  const { name, pane_id } = recovery.worker;
  const fault = new Fault(
    "delivery_unconfirmed",
    `${name} is back, but was not seen to take the reminder of its brief`,
    {
      next: `Look at pane ${pane_id}, and if the reminder did not arrive`,
    },
  );
  return { ...recovery, fault };
}

function render(recoveries: Recovery[], flags: Flags): Reply {
  const workers = recoveries.map(describe);
  const faults = recoveries.flatMap(({ fault }) => fault ?? []);
  const worst = faults.find(({ kind }) => kind === "tool") ?? faults[0];
  if (!worst) return { json: { state: "recovered", workers, next: taskLine({ flags }, "status") } };
  const isTool = worst.kind === "tool";
  const again = taskLine(
    { flags },
    "recover",
    ...(worst.code === "needs_confirmation" || flags.yes ? ["--yes"] : []),
    ...(worst.code === "delivery_unconfirmed" ? ["--resend"] : []),
  );
  const state = isTool ? "error" : worst.code === "agent_blocked" ? "blocked" : "needs_person";
  return {
    json: { state, workers, next: `${worst.next ?? "Repeat the command"}: ${again}` },
    exit: isTool ? 2 : 3,
  };
}

export const RECOVER: Command = verb(
  "recover",
  "Restore the team after a Herdr restart: names, launch flags, directories, conversations and open briefs",
  OPTIONS,
  async ({ crew }, flags) => {
    await claimTeam(crew, flags);
    const reserved = reservations(crew.ledger);
    const recoveries = await recover(crew, {
      confirmed: flags.yes,
      resend: flags.resend,
      writable: [worktreeRoot()],
      isWanted: ({ id }) => reserved.has(id),
    });
    return render(recoveries.map(withDoubt), flags);
  },
);
