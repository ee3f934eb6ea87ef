import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Failure } from "../agents/failure.ts";
import { adviceFor, type Trouble } from "../crew/mod.ts";
import { repositoryAt } from "../git/repository.ts";
import { folderOfPane } from "../herdr/schemas.ts";
import type { ErrorCode } from "../util/error-codes.ts";
import { canonical, isWithin } from "../util/paths.ts";
import { selfLine, shellLine } from "../util/shell.ts";
import { isStoppedNotDone, type MemberStatus } from "./member-status.ts";
import { resendLine } from "./send.ts";
import { isKilled, type TeamMember, type TeamRun } from "./tables.ts";
import { runLine } from "./team.ts";

/** Something that the god must deal with. */
export interface Finding {
  worker: string;
  code: ErrorCode;
  message: string;
  next: string;
  dialog?: string;
  resets?: string | null;
  remedy?: Failure["remedy"];
}

/**
 * What the worktree has checked out, if not its own branch. It reads HEAD directly, since running git at every
 * look of a wait would be slow. A HEAD that is detached for a rebase is fine.
 */
function strayBranch({ cwd, branch }: TeamMember): string | undefined {
  const repository = repositoryAt(cwd);
  if (repository?.top !== cwd || !existsSync(join(repository.gitDir, "HEAD"))) return "no worktree";
  if (["rebase-merge", "rebase-apply"].some((name) => existsSync(join(repository.gitDir, name))))
    return undefined;
  const found = /^ref: refs\/heads\/(.*)/.exec(readFileSync(join(repository.gitDir, "HEAD"), "utf8"))?.[1];
  return found === branch ? undefined : (found ?? "a detached HEAD");
}

type Found = Omit<Finding, "worker">;

const CONTINUE = "Finish your task and write your report";

const killLine = (run: TeamRun, { name }: TeamMember): string => selfLine("kill", run.dir, "--worker", name);

/** The core's advice for a trouble, in the team's own commands. */
function advise(run: TeamRun, { member, worker }: MemberStatus, trouble: Trouble, resend?: string): string {
  return adviceFor(trouble, worker?.pane_id, {
    wait: runLine(run, "wait", "--until", `report:${member.name}`),
    nudge: runLine(run, "msg", member.name, CONTINUE),
    replace: `reassign its work, after: ${killLine(run, member)}`,
    recover: runLine(run, "recover"),
    resend,
  });
}

function ofLifecycle(run: TeamRun, row: MemberStatus): Found | undefined {
  const { member, worker, ready, abandoned } = row;
  const { name, lifecycle, error, cwd, adopted } = member;
  const kill = killLine(run, member);
  if (abandoned) {
    const next = adopted
      ? runLine(run, "adopt", worker?.pane_id ?? "", "--name", name)
      : selfLine("spawn", "--resume", run.dir);
    return { code: "not_launched", message: `${name} was not launched${error ? `: ${error}` : ""}`, next };
  }
  if (isKilled(member) && worker && !worker.retired_at) {
    return { code: "half_killed", message: `The kill of ${name} did not finish`, next: kill };
  }
  if (lifecycle !== "failed" && lifecycle !== "orphaned") return undefined;
  const how =
    lifecycle === "failed"
      ? `failed: ${error ?? `its agent has ended in pane ${worker?.pane_id}`}`
      : "is orphaned: its pane is gone";
  if (ready || error)
    return { code: lifecycle, message: `${name} ${how}${ready ? ". Its report is in" : ""}`, next: kill };
  const message = `${name} ${how}. It left no report, and its work is in ${cwd}`;
  return { code: lifecycle, message, next: advise(run, row, "gone") };
}

function ofPlace(run: TeamRun, { member, observed }: MemberStatus): Found | undefined {
  if (!observed) return undefined;
  const { name, cwd, branch } = member;
  const next = `Have it change nothing more, compare with \`${shellLine("git", "-C", cwd, "status", "--short", "--branch")}\`, then replace it: ${killLine(run, member)}`;
  const folder = folderOfPane(observed.pane);
  if (folder && !isWithin(cwd, canonical(folder)))
    return { code: "wrong_directory", message: `${name} runs in ${folder}, not in ${cwd}`, next };
  const stray = branch && strayBranch(member);
  return stray
    ? { code: "wrong_branch", message: `${name} is on ${stray}, not on ${branch}`, next }
    : undefined;
}

function ofScreen(run: TeamRun, row: MemberStatus): Found | undefined {
  const { member, attempt, limit, dialog, failure, heldBy, ready } = row;
  const found = (code: ErrorCode, what: string, trouble: Trouble): Found => ({
    code,
    message: `${member.name} ${what}`,
    next: advise(run, row, trouble),
  });
  if (limit && !ready) {
    const when = limit.resets ? `; it resets ${limit.resets}` : ", and gives no reset time";
    return { ...found("out_of_quota", `is out of quota${when}`, "out_of_quota"), resets: limit.resets };
  }
  if (dialog) return { ...found("blocked", "is blocked at a dialog", "blocked"), dialog };
  if (failure && !ready)
    return {
      ...found("turn_failed", `ended its turn in an error: ${failure.message}`, failure.remedy),
      remedy: failure.remedy,
    };
  if (heldBy && row.activity === "idle")
    return found("messages_held", `has ${row.queued} queued: ${heldBy.message}`, "held");
  if (member.lifecycle !== "running" || member.attention || !isStoppedNotDone(row)) return undefined;
  const isInDoubt = row.delivery === "unconfirmed";
  const nudge = isInDoubt ? `Read ${attempt?.brief} and act on it` : CONTINUE;
  const message = `${member.name} is STOPPED-NOT-DONE: idle with no report${isInDoubt ? ", and its brief may never have arrived" : ""}`;
  return { code: "stopped_not_done", message, next: runLine(run, "msg", member.name, nudge) };
}

function ofAttention(run: TeamRun, { member }: MemberStatus): Found | undefined {
  const { name, attention } = member;
  if (!attention || member.lifecycle !== "running") return undefined;
  return {
    code: "attention",
    message: `${name} needs attention: ${attention}`,
    next: runLine(run, "msg", name, "<answer>", "--ack"),
  };
}

function ofMessages(run: TeamRun, row: MemberStatus): Found[] {
  const { member, inDoubt } = row;
  return inDoubt.map((message) => ({
    code: "message_unconfirmed",
    message: `${member.name} was not seen to take a message from ${message.sender ?? "Drover"}: ${message.line}`,
    next: advise(run, row, "unconfirmed", resendLine(run, member.name, message)),
  }));
}

/** What is wrong with a worker, the gravest first, each with the command that deals with it. */
export function triage(run: TeamRun, row: MemberStatus): Finding[] {
  return [ofLifecycle, ofScreen, ofPlace, ofMessages, ofAttention]
    .flatMap((check) => check(run, row) ?? [])
    .map((found) => ({ worker: row.member.name, ...found }));
}
