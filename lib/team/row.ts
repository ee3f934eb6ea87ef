import type { Limit } from "../agents/limit.ts";
import type { ReportFile } from "../briefs/report-file.ts";
import type { Observation, Outcome } from "../crew/mod.ts";
import type { Attempt } from "../ledger/attempts.ts";
import type { Message } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import type { Fault } from "../util/fault.ts";
import { isKilled, isLive, type TeamMember } from "./tables.ts";

/** All that is known of one worker. Every verb, and the board, judges from this. */
export interface MemberStatus {
  member: TeamMember;
  worker?: Worker;
  attempt?: Attempt;
  observed?: Observation;
  outcome?: Outcome;
  /** Its report on its latest task; whether that is whole; whether this version of it was read. */
  file?: ReportFile;
  ready: boolean;
  read: boolean;
  dialog?: string;
  limit?: Limit;
  atRest: boolean;
  /** How many messages wait for it, and what keeps them from a worker that is at rest. */
  queued: number;
  heldUp?: Fault;
  /** The id of the last text that was typed into it. */
  lastDelivery?: number;
  /** The messages that it may have missed, which the god has yet to hear of. */
  inDoubt: Message[];
  /** It was launched with no task, and has neither been given one nor written a report. */
  taskless: boolean;
  /** Its brief was entered, and nothing has shown that it arrived. */
  unconfirmed: boolean;
  /** It is pending, and no command is launching it. */
  abandoned: boolean;
  /** Where it is, when that is not where it should be. */
  strayFolder?: string;
  strayBranch?: string;
}

/** Herdr's word for the worker, corrected by its screen. */
export function statusOf({ member, observed }: MemberStatus): string {
  if (member.lifecycle === "pending") return "pending";
  return observed?.status ?? (isLive(member) ? "unknown" : "gone");
}

export function isUnread({ ready, read }: MemberStatus): boolean {
  return ready && !read;
}

export function owesReport({ member, ready, taskless }: MemberStatus): boolean {
  return !ready && !taskless && !isKilled(member);
}

/** A file that is there but not yet whole may still be on its way. */
export function isStoppedNotDone({ member, ready, file, atRest, queued, taskless }: MemberStatus): boolean {
  if (taskless) return false;
  return isLive(member) ? !file && atRest && queued === 0 : !ready;
}
