import { existsSync } from "node:fs";
import { DISPATCH, folderOf, type Job, jobOf } from "../../dispatch/jobs.ts";
import { branchOf, worktreeOf } from "../../dispatch/worktree.ts";
import type { Landing } from "../../git/branches.ts";
import { currentBranch } from "../../git/git.ts";
import { provisionedAt } from "../../git/provision.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { Worker } from "../../ledger/workers.ts";
import { isKilled, membersOf, TEAM, type TeamRun } from "../../team/tables.ts";
import { busySeats } from "../../teamlead/driver/at-work.ts";
import { savedWorkRefs } from "../../teamlead/driver/retry.ts";
import { openTasks, seatsOf, type Task } from "../../teamlead/driver/tables.ts";
import { isSuccessor, landingOf } from "../../teamlead/driver/tidy.ts";
import { worktreeRoot } from "../../teamlead/steps/worktree-place.ts";
import { entriesOf } from "../../util/files.ts";
import { canonical } from "../../util/paths.ts";
import { contextFor, openLedger } from "../context.ts";

/** What a task, a job or a team that is over may have left. Any of it may be gone already. */
export interface Ended {
  checkout: string;
  at: number;
  worktrees: string[];
  /** Says who may still write to those. */
  writer?(): Promise<string | undefined>;
  /** Set only if Drover made the branch. With no landing, nothing can show that its work is safe. */
  branch?: { name: string; landing(): Promise<Landing | undefined> };
  /** Its briefs and reports. */
  folder?: string;
  /** The refs of its saved edits start with this. */
  refs?: string;
}

function endedTasks(ledger: Ledger): Ended[] {
  const open = openTasks(ledger);
  return ledger
    .all<Task>("SELECT * FROM driver_tasks WHERE state != 'open' ORDER BY id DESC")
    .filter((task) => !open.some((other) => isSuccessor(other, task)))
    .map((task) => ({
      checkout: task.checkout,
      at: task.closed_at ?? Date.now(),
      worktrees: seatsOf(ledger, task).map(({ worktree }) => worktree),
      writer: async () => (await busySeats(contextFor(task), 0))[0]?.[1].name,
      branch: task.made_branch ? { name: task.branch, landing: () => landingOf(task) } : undefined,
      folder: task.folder,
      refs: savedWorkRefs(task),
    }));
}

/** A job's branch is merged by hand, into whatever the person has checked out. */
async function checkedOut(checkout: string): Promise<Landing | undefined> {
  const branch = await currentBranch(checkout);
  return branch ? { base: `refs/heads/${branch}` } : undefined;
}

/** Jobs of one name in one folder share their files, so those are left over only when the last has ended. */
function endedJobs(ledger: Ledger, leaving: Worker[]): Ended[] {
  const workers = ledger
    .use(DISPATCH)
    .all<Worker>("SELECT * FROM workers WHERE workflow = 'dispatch' ORDER BY id DESC");
  const jobs = workers.flatMap((worker) => jobOf(ledger, worker) ?? []);
  const isOver = ({ worker }: Job): boolean =>
    worker.retired_at !== null || leaving.some(({ id }) => id === worker.id);
  return [...Map.groupBy(jobs, folderOf)].flatMap(([folder, namesakes]) => {
    const [{ row, worker }] = namesakes as [Job];
    if (!namesakes.every(isOver)) return [];
    const madeBranch = namesakes.some((job) => job.row.makes_branch);
    return {
      checkout: row.home,
      at: worker.retired_at ?? Date.now(),
      worktrees: namesakes.flatMap((job) => worktreeOf(job.row, job.worker) ?? []),
      branch: madeBranch ? { name: branchOf(row.name), landing: () => checkedOut(row.home) } : undefined,
      folder,
    };
  });
}

/** A team's branches have names that the user chose, and stay. */
function endedTeams(ledger: Ledger): Ended[] {
  const lastExit =
    "SELECT max(retired_at) AS at FROM team_members JOIN workers ON workers.id = worker_id WHERE run_id = ?";
  return ledger
    .use(TEAM)
    .all<TeamRun>("SELECT * FROM team_runs")
    .map((run) => ({
      checkout: run.cwd,
      at: ledger.get<{ at: number | null }>(lastExit, run.id)?.at ?? run.created_at,
      worktrees: membersOf(ledger, run).flatMap((member) =>
        member.branch && isKilled(member) ? member.cwd : [],
      ),
      folder: run.lifecycle === "ended" ? run.dir : undefined,
    }));
}

/** Nothing records when a round of single steps is over, so its worktrees count only by their age. */
function oldStepWorktrees(ledger: Ledger, before: number): Ended[] {
  const tasks = new Set(
    ledger.all<{ worktree: string }>("SELECT worktree FROM driver_seats").map(({ worktree }) => worktree),
  );
  const inRound = `SELECT name FROM attempts JOIN workers ON workers.id = worker_id WHERE attempts.state = 'open'
    AND attempts.workflow = 'teamlead' AND NOT EXISTS (SELECT 1 FROM driver_seats WHERE report = attempts.report)`;
  return entriesOf(canonical(worktreeRoot())).flatMap((path) => {
    const at = provisionedAt(path);
    if (at === undefined || at > before || tasks.has(path)) return [];
    return { checkout: path, at, worktrees: [path], writer: async () => ledger.get<Worker>(inRound)?.name };
  });
}

/** The ended work of all workflows and leads. The jobs of `leaving` workers count as ended. */
export function endedWork(leaving: Worker[], before: number): Ended[] {
  const ledger = openLedger();
  const all = [
    ...endedTasks(ledger),
    ...endedJobs(ledger, leaving),
    ...endedTeams(ledger),
    ...oldStepWorktrees(ledger, before),
  ];
  return all.map((ended) => ({
    ...ended,
    worktrees: [...new Set(ended.worktrees)].filter((path) => existsSync(path)),
  }));
}
