import type { ErrorCode } from "../util/error-codes.ts";
import { type Check, isOpen, type Workstream } from "./tables.ts";

/** A check, and the files that have changed since it was recorded. */
export type Checked = { check: Check; changed: string[] } | undefined;

export interface Lack {
  code: ErrorCode;
  message: string;
}

function lackOf(what: Check["what"], checked: Checked, lastClosed: number): Lack[] {
  if (!checked) return [{ code: `${what}_missing`, message: `No ${what} is recorded` }];
  const { check, changed } = checked;
  if (!check.passed)
    return [{ code: `${what}_failed`, message: `The last ${what} did not pass: ${check.note}` }];
  const stale = (since: string): Lack[] => [
    { code: `${what}_stale`, message: `Since the ${what}, ${since}` },
  ];
  if (check.at < lastClosed) return stale("a workstream was accepted");
  const more = changed.length > 5 ? ` and ${changed.length - 5} more` : "";
  return changed.length > 0 ? stale(`files changed: ${changed.slice(0, 5).join(", ")}${more}`) : [];
}

/** All that stands between a run and its finish. */
export function lacks(workstreams: Workstream[], verification: Checked, review: Checked): Lack[] {
  const open = workstreams.filter(isOpen);
  const accepted = workstreams.filter(({ state }) => state === "accepted");
  const lastClosed = Math.max(0, ...accepted.map(({ closed_at }) => closed_at ?? 0));
  return [
    ...open.map(
      ({ name }): Lack => ({
        code: "workstream_open",
        message: `${name} is neither accepted nor dropped`,
      }),
    ),
    ...lackOf("verification", verification, lastClosed),
    ...lackOf("review", review, lastClosed),
  ];
}
