import { join } from "node:path";
import { frozenPath } from "../briefs/freeze.ts";
import { checkedText } from "../briefs/pointer.ts";
import { type Brief, enqueue, recordBrief, reportOf, sameAttempt } from "../crew/mod.ts";
import { keyOfAttempt } from "../ledger/attempts.ts";
import type { Message } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import { head, oneLine } from "../util/text.ts";
import { briefOf, composeBrief } from "./briefs.ts";
import { archiveReport } from "./reports.ts";
import type { TeamMember } from "./tables.ts";
import type { Team } from "./team.ts";

export interface Posted {
  message: Message;
  /** Where the previous report went. */
  archived?: string;
}

/** Opens an attempt and queues its brief, which never joins a turn. `id` is the command's. */
export function postTask(team: Team, member: TeamMember, worker: Worker, text: string, id: string): Posted {
  const { crew, run } = team;
  const words = checkedText(text);
  const task = oneLine(head(words, 200).split("\n")[0] ?? "").replace(/^#+ /, "");
  const briefWith = (taskId: string): Brief => {
    const content = composeBrief(run, member, words, [
      `This is a new task (${taskId}), and it needs a new report.`,
    ]);
    const path = frozenPath(join(run.dir, "briefs"), member.name, content);
    return briefOf(run, { ...member, task }, path, content, "You have a new task.");
  };
  return crew.ledger.transaction(() => {
    const same = sameAttempt(crew, worker, briefWith(member.task_id ?? id));
    const isRepeat = same && (member.task_id === id || (same.state === "open" && !reportOf(same)?.sealed));
    const archived = isRepeat ? undefined : archiveReport(run, member);
    const attempt = isRepeat ? same : recordBrief(crew, worker, briefWith(id), { held: 1 });
    if (!isRepeat)
      crew.ledger.update("team_members", member, { task, task_id: id, taskless: 0, read_mark: null });
    const letter = { line: attempt.line, key: keyOfAttempt(attempt), sender: "god" };
    return { message: enqueue(crew, worker, letter, attempt), archived };
  });
}
