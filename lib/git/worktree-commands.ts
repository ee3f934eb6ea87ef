import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { WITHOUT_FORGE_TOKENS } from "../util/forge-tokens.ts";
import { otherProcesses, type RunningProcess, signalGroup, uses } from "../util/processes.ts";
import { until } from "../util/until.ts";
import type { Repository } from "./repository.ts";

export interface CommandResult {
  exit: number;
  timedOut: boolean;
}

const GRACE_MS = 2000;

/** Lists the process groups that Drover started in this worktree, one a line. */
const groupsFile = ({ gitDir }: Repository): string => join(gitDir, "drover-groups");

function recordedGroups(worktree: Repository): number[] {
  const file = groupsFile(worktree);
  return existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean).map(Number) : [];
}

/** Drops an ended group from the list, since the system may give its number to somebody else's process. */
function forgetGroup(worktree: Repository, group: number): void {
  const others = recordedGroups(worktree).filter((each) => each !== group);
  if (existsSync(worktree.gitDir))
    writeFileSync(groupsFile(worktree), others.map((each) => `${each}\n`).join(""));
}

/** Runs a shell command in a worktree, into a log. At the deadline its whole process group is killed. */
export async function runInWorktree(
  worktree: Repository,
  command: string,
  log: string,
  timeoutMs: number,
): Promise<CommandResult> {
  mkdirSync(dirname(log), { recursive: true, mode: 0o700 });
  appendFileSync(log, `$ ${command}\n`, { mode: 0o600 });
  const output = openSync(log, "a");
  // The shell records its own group. It leaves the list open, so that its children are known wherever they go.
  const script = 'exec 9>>"$1"; echo $$ >&9; exec /bin/sh -c "$2"';
  const child = Bun.spawn(["/bin/sh", "-c", script, "sh", groupsFile(worktree), command], {
    cwd: worktree.top,
    env: { ...process.env, ...WITHOUT_FORGE_TOKENS },
    stdio: ["ignore", output, output],
    detached: true,
  });
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    signalGroup(child.pid, "SIGKILL");
  }, timeoutMs);
  const exit = await child.exited;
  clearTimeout(timer);
  closeSync(output);
  if (!signalGroup(child.pid, 0)) forgetGroup(worktree, child.pid);
  return { exit, timedOut };
}

/** Runs a job during which a removal of the worktree may end this process, which must lead its own group. */
export async function asEndable<T>(worktree: Repository, job: () => Promise<T>): Promise<T> {
  const list = openSync(groupsFile(worktree), "a");
  appendFileSync(list, `${process.pid}\n`);
  try {
    return await job();
  } finally {
    closeSync(list);
    forgetGroup(worktree, process.pid);
  }
}

/** The processes at a worktree: what Drover's setups and checks left running, and everybody else's. */
export async function processesAt(
  worktree: Repository,
): Promise<Record<"ours" | "others", RunningProcess[]>> {
  const file = groupsFile(worktree);
  const groups = recordedGroups(worktree);
  const all = await otherProcesses();
  // The system gives a group's number out again, so a number alone does not prove that the group is ours.
  const ours = all.filter(
    (each) => groups.includes(each.group) && (uses(each, file) || uses(each, worktree.top)),
  );
  return { ours, others: all.filter((each) => !ours.includes(each) && uses(each, worktree.top)) };
}

/** Ends what Drover's setups and checks left running in a worktree. */
export async function endOurProcesses(worktree: Repository): Promise<void> {
  // Reading every process's open files is slow, and most setups leave nothing running.
  if (recordedGroups(worktree).length === 0) return;
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    const { ours } = await processesAt(worktree);
    if (ours.length === 0) return;
    for (const { group } of ours) signalGroup(group, signal);
    await until(GRACE_MS, async () => (await processesAt(worktree)).ours.length === 0);
  }
}
