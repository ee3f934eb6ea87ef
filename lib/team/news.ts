import { enqueue, printsMessages } from "../crew/mod.ts";
import { deliveryByKey, latestDelivery } from "../ledger/deliveries.ts";
import { messageByKey, queuedFor } from "../ledger/messages.ts";
import { afterPrinting } from "../util/output.ts";
import { digest } from "../util/text.ts";
import { reportPath } from "./folders.ts";
import { isUnread, type MemberStatus, owesReport } from "./member-status.ts";
import { godOf, isGodPane, type Team } from "./team.ts";

/** One line of news for the god. Its key makes it once only. */
export interface Pointer {
  key: string;
  reason: string;
  line: string;
  /** A person should hear of it too. */
  urgent: boolean;
}

/** A dialog can hold a clock. */
const dialogPrint = (dialog: string): string => digest(dialog.replace(/\d+/g, ""));

/** What is true of a worker now, and worth waking the god for. No worker's own text is in a line. */
export function pointersOf({ crew, run }: Team, row: MemberStatus): Pointer[] {
  const { member, worker, attempt, report, outcome, dialog } = row;
  const { id, name, lifecycle } = member;
  const say = (reason: string, instance: unknown, what: string, urgent: boolean): Pointer => ({
    key: `${reason}:${id}:${instance}`,
    reason,
    line: `[team ${run.name}] ${name} ${what}`,
    urgent,
  });
  // A worker that was revived can stop again, in the same task.
  const spell = `${attempt?.id}:${worker && latestDelivery(crew.ledger, worker)?.id}`;
  const news = [
    isUnread(row) &&
      say("report", report?.modifiedAt, `is done — report: ${reportPath(run, name)} (unread)`, false),
    dialog &&
      say(
        "blocked",
        `${member.blocked_at}:${dialogPrint(dialog)}`,
        "is blocked at a dialog, which status shows",
        true,
      ),
    outcome === "out_of_quota" && say(outcome, spell, "is out of quota; status has the reset time", true),
    outcome === "failed" && say("turn_failed", spell, "has had its turn fail; status has the error", true),
    outcome === "stalled" &&
      !member.attention &&
      !row.taskless &&
      say(outcome, spell, "is STOPPED-NOT-DONE: idle with no report", false),
    (lifecycle === "failed" || lifecycle === "orphaned") &&
      say(lifecycle, spell, `is ${lifecycle}${owesReport(row) ? ", with no report" : ""}`, true),
    ...row.inDoubt.map((message) =>
      say(
        "message_unconfirmed",
        message.id,
        "may have missed a message; status has the command that resends it",
        false,
      ),
    ),
  ];
  return news.filter((each): each is Pointer => Boolean(each));
}

export function untold(team: Team, rows: MemberStatus[]): Pointer[] {
  const god = godOf(team);
  return rows
    .flatMap((row) => pointersOf(team, row))
    .filter(({ key }) => !messageByKey(team.crew.ledger, god, key));
}

/** Withdraws queued news that is no longer true, unless it is half typed. */
export function withdrawOutdated(team: Team, rows: MemberStatus[]): void {
  const { ledger } = team.crew;
  const god = godOf(team);
  const current = rows.flatMap((row) => pointersOf(team, row)).map(({ key }) => key);
  for (const { id, key, sender } of queuedFor(ledger, god)) {
    if (sender || current.includes(key) || deliveryByKey(ledger, god, key)) continue;
    ledger.run("DELETE FROM messages WHERE id = ? AND state = 'queued'", id);
  }
}

export function queuePointers(team: Team, pointers: Pointer[]): void {
  for (const { key, line } of pointers) enqueue(team.crew, godOf(team), { key, line });
}

function markTold(team: Team, rows: MemberStatus[]): void {
  const { crew } = team;
  const god = godOf(team);
  for (const { key, line } of rows.flatMap((row) => pointersOf(team, row))) {
    if (deliveryByKey(crew.ledger, god, key)) continue;
    crew.ledger.transaction(() =>
      crew.ledger.update("messages", enqueue(crew, god, { key, line }), { state: "delivered" }),
    );
  }
}

/** Call it for the rows that this command prints. What the god has so read is not typed later. */
export function printsNews(team: Team, rows: MemberStatus[]): void {
  if (!isGodPane(team, team.crew.caller)) return;
  printsMessages(
    team.crew,
    rows.flatMap(({ inDoubt }) => inDoubt),
  );
  afterPrinting.push(() => markTold(team, rows));
}
