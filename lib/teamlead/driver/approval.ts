import { Fault } from "../../util/fault.ts";
import { approve } from "../weakened/record.ts";
import type { TaskContext } from "./context.ts";
import type { TaskSnapshot } from "./state.ts";

/** Stores the operator's approval of the protected paths that the task's present commit changes. */
export function approveCommit({ crew, task }: TaskContext, { stage, sensitive }: TaskSnapshot): void {
  if (!stage.sha || !sensitive?.protected.length) {
    throw new Fault(
      "nothing_to_approve",
      "No commit that changes a protected path is being verified or released",
      {
        next: "Repeat the command without --approve. The state needs_approval will say when it is needed",
      },
    );
  }
  approve(crew.ledger, task.checkout, stage.sha);
}
