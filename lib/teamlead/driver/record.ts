import { basename, join } from "node:path";
import type { Base, Forge } from "../../forge/forge.ts";
import { openForge } from "../../forge/open.ts";
import { commitOf, git, requireRepository } from "../../git/git.ts";
import type { Fields } from "../../ledger/ledger.ts";
import { Fault } from "../../util/fault.ts";
import { canonical } from "../../util/paths.ts";
import { evidenceAdvice } from "../gate/checks.ts";
import { authorityValues, requirePermission } from "../steps/authority.ts";
import { worktreeRoot } from "../steps/worktree-place.ts";
import { type DriverContext, type TaskContext, taskLine } from "./context.ts";
import { sourceOf, type TaskRequest } from "./issue.ts";
import { freshWorktree, taskName } from "./naming.ts";
import type { Notes } from "./notes.ts";
import type { SeatPlan } from "./stages.ts";
import type { Task } from "./tables.ts";

// What `task start` and `task run` both do to take a task on.

/** The flags that the two share. */
export interface Terms {
  repo: string;
  base?: string;
  permission?: string;
  readOnly?: boolean;
  hire?: string[];
  /** A design note and a test plan come first. */
  prepares?: boolean;
  notes?: Notes;
  /** What a later command may change. */
  terms?: Fields<Task>;
}

export interface Target {
  checkout: string;
  forge: Forge;
}

export const MAX_FIXES = 5;
const ENDS: Record<Forge["reach"], string | undefined> = {
  merge: undefined,
  pull_request: "The origin is a fork, so the task ends with a pull request to its parent",
  branch:
    "The task ends with its gated branch pushed. Drover merges on this remote only after `repo --land-directly`",
};

export async function targetOf({ forges }: DriverContext, repo: string): Promise<Target> {
  const checkout = requireRepository(repo).top;
  const forge = await openForge(checkout);
  forges.set(`${forge.repo} ${checkout}`, forge);
  return { checkout, forge };
}

/** The task that this request is a repeat of, if it is one. */
export function repeatedTask(
  driver: DriverContext,
  earlier: Task | undefined,
  request: TaskRequest,
  asked: Terms,
): Task | undefined {
  if (!earlier || earlier.state === "abandoned") return undefined;
  const changesAccess = earlier.read_only ? asked.permission !== undefined : asked.readOnly;
  if (earlier.state === "finished" && earlier.read_only && !asked.readOnly) return undefined;
  if (earlier.source === sourceOf(request) && !changesAccess) return earlier;
  const other = changesAccess ? "other access" : "another text";
  const ways = [
    "Start this as a task of its own, with another title or its own --branch",
    earlier.state === "open" &&
      !changesAccess &&
      `change that one: ${taskLine(driver, "amend", earlier.name, "--note", "TEXT")}`,
    earlier.state === "open" && `first run: ${taskLine(driver, "abandon", earlier.name)}`,
  ];
  const message = `The branch ${earlier.branch} has the ${earlier.state} task ${earlier.name}, with ${other}`;
  throw new Fault("task_exists", message, { next: ways.filter(Boolean).join("; or ") });
}

/** Checks the operator's right to write to the repository, and says in the result how far tasks will go. */
export async function accessTo(
  driver: DriverContext,
  { checkout, forge }: Target,
  asked: Terms,
): Promise<Fields<Task>> {
  const permission = asked.readOnly ? null : await requirePermission(forge, checkout, asked.permission);
  const authorized = asked.readOnly ? (await forge.authority()).authorized : permission === null;
  const advice = asked.readOnly || forge.reach !== "merge" ? undefined : evidenceAdvice(checkout);
  driver.remarks.checks = advice && `No checks are stored, so nothing will merge unless CI runs. ${advice}`;
  driver.remarks.ends = asked.readOnly ? undefined : ENDS[forge.reach];
  driver.remarks.authority = authorityValues(
    { repo: forge.repo, authorized },
    permission ?? undefined,
  ).AUTHORITY_STATEMENT;
  return { owns: Number(authorized), read_only: Number(Boolean(asked.readOnly)), permission };
}

/** Says so if the operator has commits on the base that the work will not build on. */
export async function noticeUnpushed(
  driver: DriverContext,
  checkout: string,
  base: Base,
  tip: string,
): Promise<void> {
  const local = await commitOf(checkout, `refs/heads/${base.branch}`);
  const ahead = local ? Number(await git(checkout, ["rev-list", "--count", `${tip}..${local}`])) : 0;
  if (ahead === 0) return;
  const commits = ahead === 1 ? "1 commit" : `${ahead} commits`;
  driver.remarks.unpushed = `The local ${base.branch} has ${commits} that ${base.ref} lacks. Tasks start from ${base.ref}, and do not build on that`;
}

export function buildSeats({ prepares }: Terms): SeatPlan[] {
  const preparation: SeatPlan[] = [
    { role: "reviewer", mode: "A" },
    { role: "tester", mode: "A" },
  ];
  return [...(prepares ? preparation : []), { role: "developer", mode: "implement" }];
}

/** Stores a task. The caller opens its first stage in the same transaction. */
export function recordTask(
  driver: DriverContext,
  { checkout, forge }: Target,
  fields: Fields<Task> & { branch: string },
): TaskContext {
  const { ledger, herdr, lead } = driver.crew;
  const { branch } = fields;
  const task = ledger.insert<Task>("driver_tasks", {
    ...{ socket: herdr.socket, lead, name: taskName(ledger, checkout, branch), checkout, slug: forge.repo },
    ...{ folder: "", state: "open", opened_at: Date.now(), made_branch: 1 },
    ...{ until: "merge", folds: 0, max_fixes: MAX_FIXES },
    ...fields,
    worktree: fields.worktree ?? freshWorktree(ledger, checkout, branch),
  });
  const folder = join(worktreeRoot(), "reports", `${basename(checkout)}-${basename(branch)}-${task.id}`);
  ledger.update("driver_tasks", task, { folder: canonical(folder) });
  return { ...driver, task };
}
