import { Fault } from "../../util/fault.ts";
import { storeDecision } from "../steering/decisions.ts";
import { approve, protectedPaths } from "../weakened/record.ts";
import { forgeOf, type TaskContext, taskLine } from "./context.ts";
import { issueNumberOf, textOf } from "./issue.ts";
import type { TaskSnapshot } from "./state.ts";

/** Approves the issue's text as it was shown. If the issue has changed since, this stores the new text and throws. */
async function approveIssue(context: TaskContext): Promise<void> {
  const { crew, task } = context;
  const { text } = await textOf({ number: issueNumberOf(task.source) ?? 0 }, await forgeOf(context));
  if (text === task.issue) return crew.ledger.update("driver_tasks", task, { unapproved: null });
  crew.ledger.update("driver_tasks", task, { issue: text, shown: null });
  throw new Fault(
    "nothing_to_approve",
    `The issue ${task.source} has changed since it was shown, so it was not approved`,
    {
      next: `Show the operator its new text: ${taskLine(context, "wait", task.name)}`,
    },
  );
}

/** Stores the operator's approval of what the task waits for: an outsider's issue, protected paths or a review. */
export async function approveTask(
  context: TaskContext,
  { stage, sensitive, release }: TaskSnapshot,
): Promise<void> {
  const { crew, task } = context;
  if (task.unapproved) return await approveIssue(context);
  if (stage.sha && sensitive?.protected.length && (sensitive.needsApproval || !release?.waivable)) {
    approve(crew.ledger, task.checkout, stage.sha);
    const text = `The operator approved what ${stage.sha} does to ${protectedPaths(sensitive)}.`;
    return storeDecision(crew.ledger, task, { kind: "approval", text });
  }
  if (release?.waivable) {
    const text = "The operator let the pull request go on without the reviews that it was waiting for.";
    return storeDecision(crew.ledger, task, {
      kind: "approval",
      text,
      subject: JSON.stringify(release.waivable),
    });
  }
  throw new Fault("nothing_to_approve", `The task ${task.name} waits for no approval`, {
    next: "Repeat the command without --approve. A result will say when it is needed",
  });
}
