import { expect, test } from "bun:test";
import { outcomeOf, QUIET_MS, SETTLE_MS, STALL_MS } from "./outcome.ts";

const seen = (status, view = {}) => ({ status, view: { composer: "", dialog: null, limit: null, ...view } });
const RESTED = {
  observed: seen("idle"),
  restingMs: SETTLE_MS,
  quietMs: 0,

  owesReport: true,
  turnBegan: true,
};
const [SEALED, UNSEALED] = [{ sealed: true }, { sealed: false }];
const FAILED = seen("idle", { failure: { remedy: "retry" } });
const DIALOG = seen("blocked", { dialog: "Proceed?" });

test.each([
  ["a sealed report of a worker that is gone", "complete", { report: SEALED, observed: undefined }],
  ["a sealed report under a dialog", "complete", { report: SEALED, observed: DIALOG }],
  ["half a report of a worker that is gone", "gone", { report: UNSEALED, observed: undefined }],
  ["a report that was just written to", "resting", { report: UNSEALED, sealOnScreen: true }],
  ["a quiet report", "unsealed", { report: UNSEALED, quietMs: QUIET_MS }],
  [
    "a quiet report with its seal on screen",
    "complete",
    { report: UNSEALED, quietMs: QUIET_MS, sealOnScreen: true },
  ],
  ["a dialog", "blocked", { observed: DIALOG }],
  ["an accepted report that has not changed", "complete", { report: { whole: true }, wasCompleted: true }],
  [
    "a completed report that has lost its seal",
    "unsealed",
    { report: UNSEALED, quietMs: QUIET_MS, sealOnScreen: true, wasCompleted: true },
  ],
  ["a limit banner at rest", "out_of_quota", { observed: seen("idle", { limit: {} }), owesReport: false }],
  ["a turn that ended in an error", "failed", { observed: FAILED, owesReport: false, wasSent: true }],
  ["an error that has only just shown", "resting", { observed: FAILED, restingMs: 0, wasSent: true }],
  ["an error from before a held brief", "resting", { observed: FAILED, wasSent: false }],
  ["an error after a sealed report", "complete", { observed: FAILED, report: SEALED, wasSent: true }],
  ["a short rest with a report owed", "resting", {}],
  ["a long rest with a report owed", "stalled", { restingMs: STALL_MS }],
  [
    "a long rest with a background task",
    "working",
    { restingMs: STALL_MS, observed: seen("idle", { background: true }) },
  ],
  ["a rest after a turn that owes nothing", "settled", { owesReport: false }],
  ["a rest before any turn", "resting", { owesReport: false, turnBegan: false }],
  ["a still screen that Herdr calls working", "working", { owesReport: false, observed: seen("working") }],
])("%s is %s", (_, outcome, evidence) => {
  expect(outcomeOf({ ...RESTED, ...evidence })).toBe(outcome);
});
