import type { TaskContext } from "./context.ts";
import type { Role } from "./tables.ts";

/** What the lead adds to briefs: to all that one command opens, and to a role's next one. */
export interface Notes {
  all?: string;
  addressed: [Role, string][];
}

/** Stands for the lead's answer in a printed command. */
export const ANSWER = "ANSWER";
export const NO_NOTES: Notes = { addressed: [] };

export function withNote(notes: Notes, role: Role, text: string): Notes {
  return { ...notes, addressed: [...notes.addressed, [role, text]] };
}

export function noteFor({ all, addressed }: Notes, role: Role): string | undefined {
  const own = addressed.flatMap(([to, words]) => (to === role ? words : []));
  return [all, ...own].filter(Boolean).join("\n\n") || undefined;
}

/** Keeps the notes for other roles until their turn, and adds those that were kept for these. */
export function exchangeNotes({ crew, task }: TaskContext, notes: Notes, briefed: Role[]): Notes {
  const { ledger } = crew;
  const sql = "SELECT role, text FROM driver_notes WHERE task_id = ? ORDER BY rowid";
  const kept = ledger.all<{ role: Role; text: string }>(sql, task.id);
  const addressed = [...kept.map(({ role, text }): [Role, string] => [role, text]), ...notes.addressed];
  ledger.run("DELETE FROM driver_notes WHERE task_id = ?", task.id);
  for (const [role, text] of addressed.filter(([to]) => !briefed.includes(to)))
    ledger.run("INSERT INTO driver_notes VALUES (?, ?, ?)", task.id, role, text);
  return { ...notes, addressed };
}
