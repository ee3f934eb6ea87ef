import { enqueue, markSeenAfterPrinting } from "../crew/mod.ts";
import { deliveryByKey, latestDelivery } from "../ledger/deliveries.ts";
import { messageByKey, queuedFor } from "../ledger/messages.ts";
import { afterPrinting } from "../util/output.ts";
import { digest } from "../util/text.ts";
import { reportPath } from "./folders.ts";
import { isUnread, type MemberStatus, owesReport } from "./member-status.ts";
import { godOf, isGodPane, type Team } from "./team.ts";

/** One line of news about a worker, for the god. The god is told only once of each key. */
interface NewsItem {
  key: string;
  reason: string;
  line: string;
  /** A person should hear of it too. */
  urgent: boolean;
}

/** What the god should be told about a worker now. No line holds the worker's own text, since they are typed. */
export function newsOf({ crew, run }: Team, row: MemberStatus): NewsItem[] {
  const { member, worker, attempt, report, outcome, dialog } = row;
  const { id, name, lifecycle } = member;
  const say = (reason: string, instance: unknown, what: string, urgent: boolean): NewsItem => ({
    key: `${reason}:${id}:${instance}`,
    reason,
    line: `[team ${run.name}] ${name} ${what}`,
    urgent,
  });
  // Part of the key, so that a worker which was nudged and stops again in the same task is news again.
  const occasion = `${attempt?.id}:${worker && latestDelivery(crew.ledger, worker)?.id}`;
  // Digits are left out, so that a ticking clock in a dialog does not make it a new one.
  const sameDialog = dialog && `${member.blocked_at}:${digest(dialog.replace(/\d+/g, ""))}`;
  const missed = "may have missed a message; status has the command that resends it";
  const news = [
    isUnread(row) &&
      say("report", report?.modifiedAt, `is done — report: ${reportPath(run, name)} (unread)`, false),
    dialog && say("blocked", sameDialog, "is blocked at a dialog, which status shows", true),
    outcome === "out_of_quota" && say(outcome, occasion, "is out of quota; status has the reset time", true),
    outcome === "failed" && say("turn_failed", occasion, "has had its turn fail; status has the error", true),
    outcome === "stalled" &&
      !member.attention &&
      !row.taskless &&
      say(outcome, occasion, "is STOPPED-NOT-DONE: idle with no report", true),
    (lifecycle === "failed" || lifecycle === "orphaned") &&
      say(lifecycle, occasion, `is ${lifecycle}${owesReport(row) ? ", with no report" : ""}`, true),
    ...row.inDoubt.map((message) => say("message_unconfirmed", message.id, missed, false)),
  ];
  return news.filter((each): each is NewsItem => Boolean(each));
}

export function untoldNews(team: Team, rows: MemberStatus[]): NewsItem[] {
  const god = godOf(team);
  return rows
    .flatMap((row) => newsOf(team, row))
    .filter(({ key }) => !messageByKey(team.crew.ledger, god, key));
}

/** Deletes queued news that is no longer true. News whose typing has begun is left to be finished. */
export function withdrawOutdated(team: Team, rows: MemberStatus[]): void {
  const { ledger } = team.crew;
  const god = godOf(team);
  const current = rows.flatMap((row) => newsOf(team, row)).map(({ key }) => key);
  for (const { id, key, sender } of queuedFor(ledger, god)) {
    if (sender || current.includes(key) || deliveryByKey(ledger, god, key)) continue;
    ledger.run("DELETE FROM messages WHERE id = ? AND state = 'queued'", id);
  }
}

/** Marks these members' news as told once this command has printed it for the god, so it is not typed as well. */
export function markNewsToldAfterPrinting(team: Team, rows: MemberStatus[]): void {
  const { crew } = team;
  if (!isGodPane(team, crew.caller)) return;
  const inDoubt = rows.flatMap((row) => row.inDoubt);
  markSeenAfterPrinting(crew, inDoubt);
  afterPrinting.push(() => {
    const god = godOf(team);
    for (const item of rows.flatMap((row) => newsOf(team, row))) {
      if (deliveryByKey(crew.ledger, god, item.key)) continue;
      crew.ledger.transaction(() =>
        crew.ledger.update("messages", enqueue(crew, god, item), { state: "delivered" }),
      );
    }
  });
}
