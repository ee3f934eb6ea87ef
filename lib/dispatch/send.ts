import { checkedText } from "../briefs/pointer.ts";
import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { MESSAGE, messageIn, toggle } from "../cli/options.ts";
import { type Crew, identifyCommand, registerWorker, requireLead } from "../crew/mod.ts";
import { folderOfPane, type Pane } from "../herdr/schemas.ts";
import { makeIgnored } from "../util/files.ts";
import { requireFolder } from "../util/paths.ts";
import { REPEAT_OPTIONS, UNCHECKED } from "../verbs/flags.ts";
import { takeTurn } from "./collect.ts";
import { COMMON, captainsCrew, filesAt, findJob, type Job, noJobFault, recordJob, TARGET } from "./jobs.ts";

/** Adopts a running agent that is nobody's worker, because the captain has named it. `stop` will not close its pane. */
async function adopt(crew: Crew, captain: Pane, name: string, cwd: string | undefined): Promise<Job> {
  const session = await crew.herdr.session();
  const agent = session.agents.find((each) => each.name === name && each.terminal_id !== captain.terminal_id);
  if (!agent) throw await noJobFault(crew, name);
  // The job's files go in the agent's own folder, since a sandboxed agent can write nowhere else.
  const home = requireFolder(cwd ?? folderOfPane(agent) ?? ".");
  return recordJob(crew.ledger, registerWorker(crew, session, { agent, name, origin: "adopted" }), {
    home,
    mode: "send_message",
  });
}

export const SEND: Command = command({
  name: "send",
  summary: "Send a worker a follow-up message",
  options: {
    ...TARGET,
    ...MESSAGE,
    wait: toggle("Wait for the reply"),
    force: toggle("Decline the dialog that blocks the worker, then send; only on the user's word"),
    unchecked: UNCHECKED,
    ...COMMON,
    ...REPEAT_OPTIONS,
  },
  notes:
    "A working worker gets the message in its CLI's own queue. Behind a person's draft it is held, and goes out on the next collect or watch.",
  async run(values) {
    const crew = captainsCrew();
    const { name, force, resend, unchecked, lines } = values;
    const text = checkedText(messageIn(values));
    const captain = await requireLead(crew);
    const job = (await findJob(crew, values)) ?? (await adopt(crew, captain, name, values.cwd));
    const identity = identifyCommand(crew, ["send", name, text], values.id);
    makeIgnored(filesAt(job.row.home));
    const timeout = values.wait ? values.timeout : undefined;
    const options = { identity, timeout, lines, force, resend, unchecked };
    return answer(await takeTurn(crew, job, { text }, { ...options, mode: "send_message" }));
  },
});
