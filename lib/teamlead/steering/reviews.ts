import { loadRepoSettings } from "../../config/repo.ts";
import type { ReviewRemark } from "../../forge/forge.ts";
import { identityOf } from "../../git/repository.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { digest, head, oneLine } from "../../util/text.ts";
import { forgeOf, type TaskContext } from "../driver/context.ts";
import { type Stage, stagesOf, type Task } from "../driver/tables.ts";
import type { ReleaseStatus } from "../release/release.ts";
import { decisionsOf, quotation } from "./decisions.ts";
import { isAmong, sortRemarks } from "./remarks.ts";

const REVIEW_WAIT_MS = 30 * 60_000;
const REMARK_CHARACTERS = 4000;
/** For one fix round. The remarks that do not fit go to the next. */
const ROUND_CHARACTERS = 24_000;

/** The remarks that each of the task's fix rounds was given. */
export function remarkRounds(ledger: Ledger, task: Task): ReviewRemark[][] {
  return stagesOf(ledger, task).flatMap(({ remarks }) => (remarks ? [JSON.parse(remarks)] : []));
}

/** Every line is quoted, so that none can pass for the brief's own. */
export function remarksText(remarks: ReviewRemark[]): string {
  return remarks
    .map(({ author, kind, place, body }) => {
      const did = kind === "changes_requested" ? "requested changes" : "wrote";
      const where = place ? `, at ${oneLine(place)}` : "";
      return `@${oneLine(author)} ${did}${where}:\n\n${quotation(head(body, REMARK_CHARACTERS) || "(no text)")}`;
    })
    .join("\n\n");
}

function keepAsAdvisories({ crew }: TaskContext, stage: Stage, remarks: ReviewRemark[]): void {
  const lines = remarks.map(({ author, body }) => `- From @${oneLine(author)}: ${oneLine(head(body, 500))}`);
  const added = lines.filter((line) => !stage.advisories?.includes(line));
  if (added.length > 0)
    crew.ledger.update("driver_stages", stage, {
      advisories: [stage.advisories ?? [], added].flat().join("\n"),
    });
}

/** What the reviews of the task's pull request hold its release for. Undefined when nothing, or it has none. */
export async function heldByReviews(context: TaskContext, stage: Stage): Promise<ReleaseStatus | undefined> {
  const { crew, task } = context;
  if (!task.pr_number) return undefined;
  const forge = await forgeOf(context);
  const { review_bots: bots } = loadRepoSettings(identityOf(task.checkout));
  const approvals = decisionsOf(crew.ledger, task).filter(({ kind }) => kind === "approval");
  const waived = new Set(approvals.flatMap(({ subject }): string[] => JSON.parse(subject ?? "[]")));
  const rules = { bots, waived, rounds: remarkRounds(crew.ledger, task) };
  const reviews = await forge.reviews(task.pr_number);
  // An edit may ask for something else, so it makes the remark a new one.
  const versions = reviews.remarks.map((remark) => ({
    ...remark,
    id: `${remark.id} ${digest(remark.body)}`,
  }));
  const { fresh, advisories, objections, awaited } = sortRemarks({ ...reviews, remarks: versions }, rules);
  keepAsAdvisories(context, stage, advisories);
  const authors = (remarks: ReviewRemark[]): string =>
    [...new Set(remarks.map(({ author }) => author))].join(", ");
  if (fresh.length > 0) {
    const cut = fresh.map((remark) => ({ ...remark, body: head(remark.body, REMARK_CHARACTERS) }));
    const remarks = cut.filter(
      (_, at) => at === 0 || remarksText(cut.slice(0, at + 1)).length <= ROUND_CHARACTERS,
    );
    return { state: "repair", reason: `${task.pr_url} has new remarks by ${authors(remarks)}`, remarks };
  }
  if (objections.length > 0) {
    const reason = `${authors(objections)} requested changes on ${task.pr_url}. The developer has answered, in its last report, and the request stands until they approve or the operator does`;
    return { state: "review_required", reason, waivable: objections.map(({ id }) => id) };
  }
  // A task that ends at its pull request ends there so that people can review it.
  const endsAtPull = task.until === "pr" || forge.reach !== "merge";
  const due = awaited.filter((login) => !endsAtPull || isAmong(bots, login));
  if (due.length === 0) return undefined;
  const isOverdue = Date.now() - (stage.opened_at ?? 0) > REVIEW_WAIT_MS;
  const reason = `${task.pr_url} awaits a review by ${due.join(", ")}`;
  return { state: isOverdue ? "review_required" : "pending", reason, waivable: due };
}
