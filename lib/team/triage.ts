import type { ErrorCode } from "../util/error-codes.ts";
import { selfLine, shellLine } from "../util/shell.ts";
import { resendLine } from "./resend.ts";
import { isStoppedNotDone, type MemberStatus } from "./row.ts";
import { isKilled, type TeamRun } from "./tables.ts";
import { runLine } from "./team.ts";

/** Something that the god must deal with. */
export interface Finding {
  worker: string;
  code: ErrorCode;
  message: string;
  next: string;
  dialog?: string;
  resets?: string | null;
}

type Folder = Pick<TeamRun, "dir">;
type Found = Omit<Finding, "worker">;

function ofLifecycle(run: Folder, { member, worker, ready, abandoned }: MemberStatus): Found | undefined {
  const { name, lifecycle, error, cwd, adopted } = member;
  const kill = selfLine("kill", run.dir, "--worker", name);
  if (abandoned) {
    const finish = adopted
      ? runLine(run, "adopt", worker?.pane_id ?? "", "--name", name)
      : selfLine("spawn", "--resume", run.dir);
    return {
      code: "not_launched",
      message: `${name} was not launched${error ? `: ${error}` : ""}`,
      next: finish,
    };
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
  return {
    code: lifecycle,
    message: `${name} ${how}. It left no report, and its work is in ${cwd}`,
    next: `Bring it back: ${runLine(run, "recover")}. Or reassign its work, after: ${kill}`,
  };
}

function ofPlace(run: Folder, { member, strayFolder, strayBranch }: MemberStatus): Found | undefined {
  const { name, cwd, branch } = member;
  const next = `Have it change nothing more, compare with \`${shellLine("git", "-C", cwd, "status", "--short", "--branch")}\`, then replace it: ${selfLine("kill", run.dir, "--worker", name)}`;
  if (strayFolder)
    return { code: "wrong_directory", message: `${name} runs in ${strayFolder}, not in ${cwd}`, next };
  return strayBranch
    ? { code: "wrong_branch", message: `${name} is on ${strayBranch}, not on ${branch}`, next }
    : undefined;
}

function ofScreen(run: Folder, row: MemberStatus): Found | undefined {
  const { member, worker, limit, dialog, heldUp, ready } = row;
  const { name } = member;
  if (limit && !ready) {
    return {
      code: "out_of_quota",
      message: `${name} is out of quota${limit.resets ? `; it resets ${limit.resets}` : ", and gives no reset time"}`,
      resets: limit.resets,
      next: `After the reset: ${runLine(run, "msg", name, "Continue your task")}. Or reassign its work, after: ${selfLine("kill", run.dir, "--worker", name)}`,
    };
  }
  if (dialog) {
    const next = `Have the user answer it in pane ${worker?.pane_id}, then: ${runLine(run, "wait", "--until", `report:${name}`)}`;
    return { code: "blocked", message: `${name} is blocked at a dialog`, dialog, next };
  }
  if (heldUp) {
    const next = `Have the user bring pane ${worker?.pane_id} back to an empty prompt, then: ${runLine(run, "wait", "--until", `report:${name}`)}`;
    return { code: "messages_held", message: `${row.queued} queued for ${name}: ${heldUp.message}`, next };
  }
  if (member.lifecycle !== "running" || member.attention || !isStoppedNotDone(row)) return undefined;
  const why = row.unconfirmed ? ", and its brief may never have arrived" : "";
  const nudge = row.unconfirmed
    ? `Read ${row.attempt?.brief} and act on it`
    : "Finish your task and write your report";
  return {
    code: "stopped_not_done",
    message: `${name} is STOPPED-NOT-DONE: idle with no report${why}`,
    next: runLine(run, "msg", name, nudge),
  };
}

function ofAttention(run: Folder, { member }: MemberStatus): Found | undefined {
  const { name, attention } = member;
  if (!attention || member.lifecycle !== "running") return undefined;
  return {
    code: "attention",
    message: `${name} needs attention: ${attention}`,
    next: runLine(run, "msg", name, "<answer>", "--ack"),
  };
}

function ofMessages(run: Folder, { member, worker, inDoubt }: MemberStatus): Found[] {
  return inDoubt.map((message) => ({
    code: "message_unconfirmed",
    message: `${member.name} was not seen to take a message from ${message.sender ?? "Drover"}: ${message.line}`,
    next: `Look at pane ${worker?.pane_id}. Only if the text never arrived: ${resendLine(run, member.name, message)}`,
  }));
}

/** What is wrong with a worker, the gravest first, each with the command that deals with it. */
export function triage(run: Folder, row: MemberStatus): Finding[] {
  return [ofLifecycle, ofScreen, ofPlace, ofMessages, ofAttention]
    .flatMap((check) => check(run, row) ?? [])
    .map((found) => ({ worker: row.member.name, ...found }));
}
