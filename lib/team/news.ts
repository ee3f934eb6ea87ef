import { enqueue, markSeenAfterPrinting } from "../crew/mod.ts";
import { deliveryByKey, latestDelivery } from "../ledger/deliveries.ts";
import { messageByKey, queuedFor } from "../ledger/messages.ts";
import { afterPrinting } from "../util/output.ts";
import { digest } from "../util/text.ts";
import { reportPath } from "./folders.ts";
import { isUnread, type MemberStatus, owesReport } from "./member-status.ts";
import { godOf, isGodPane, type Team } from "./team.ts";

/** One line of news about a worker, for the god. The god is told only once of each key. */
export interface NewsItem {
  key: string;
  reason: string;
  line: string;
  /** A person should hear of it too. */
  urgent: boolean;
}

/** Identifies a dialog. Digits are left out, so that a ticking clock in it does not make it a new dialog. */
const dialogDigest = (dialog: string): string => digest(dialog.replace(/\d+/g, ""));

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
  const news = [
    isUnread(row) &&
      say("report", report?.modifiedAt, `is done — report: ${reportPath(run, name)} (unread)`, false),
    dialog &&
      say(
        "blocked",
        `${member.blocked_at}:${dialogDigest(dialog)}`,
        "is blocked at a dialog, which status shows",
        true,
      ),
    outcome === "out_of_quota" && say(outcome, occasion, "is out of quota; status has the reset time", true),
    outcome === "failed" && say("turn_failed", occasion, "has had its turn fail; status has the error", true),
    outcome === "stalled" &&
      !member.attention &&
      !row.taskless &&
      say(outcome, occasion, "is STOPPED-NOT-DONE: idle with no report", false),
    (lifecycle === "failed" || lifecycle === "orphaned") &&
      say(lifecycle, occasion, `is ${lifecycle}${owesReport(row) ? ", with no report" : ""}`, true),
    ...row.inDoubt.map((message) =>
      say(
        "message_unconfirmed",
        message.id,
        "may have missed a message; status has the command that resends it",
        false,
      ),
    ),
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

export function queueNews(team: Team, news: NewsItem[]): void {
  for (const { key, line } of news) enqueue(team.crew, godOf(team), { key, line });
}

function markTold(team: Team, rows: MemberStatus[]): void {
  const { crew } = team;
  const god = godOf(team);
  for (const { key, line } of rows.flatMap((row) => newsOf(team, row))) {
    if (deliveryByKey(crew.ledger, god, key)) continue;
    crew.ledger.transaction(() =>
      crew.ledger.update("messages", enqueue(crew, god, { key, line }), { state: "delivered" }),
    );
  }
}

/** Marks these members' news as told once this command has printed it for the god, so it is not typed as well. */
export function markNewsToldAfterPrinting(team: Team, rows: MemberStatus[]): void {
  if (!isGodPane(team, team.crew.caller)) return;
  markSeenAfterPrinting(
    team.crew,
    rows.flatMap(({ inDoubt }) => inDoubt),
  );
  afterPrinting.push(() => markTold(team, rows));
}
