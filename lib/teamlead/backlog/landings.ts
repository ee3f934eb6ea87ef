import { forgeOf, type TaskContext } from "../driver/context.ts";
import type { Task } from "../driver/tables.ts";

/** Records which of these ended tasks a person has merged since, and gives whether there was one. */
export async function noteLandings(context: TaskContext, tasks: Task[]): Promise<boolean> {
  const { ledger } = context.crew;
  const forge = await forgeOf(context);
  const landed = await Promise.all(
    tasks.map(async (task) => {
      const sql = "SELECT sha FROM driver_stages WHERE task_id = ? AND kind = 'verify' ORDER BY id DESC";
      const { sha } = ledger.get<{ sha: string }>(sql, task.id) ?? {};
      if (task.state === "open" || !sha || task.read_only) return false;
      const { branch, pr_number: number } = task;
      const { merged } = await forge.status({ branch, sha, number, base: await forge.base(task.base) });
      if (merged) ledger.update("driver_tasks", task, { merged_sha: merged.sha });
      return merged !== undefined;
    }),
  );
  return landed.includes(true);
}
