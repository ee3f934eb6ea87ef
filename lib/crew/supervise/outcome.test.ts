import { expect, test } from "bun:test";
import { BLOCKED_MS, judge, QUIET_MS, SETTLE_MS, STALL_MS } from "./outcome.ts";

const seen = (status, view = {}) => ({ status, view: { composer: "", dialog: null, limit: null, ...view } });
const RESTED = {
  seen: seen("idle"),
  restingMs: SETTLE_MS,
  quietMs: 0,
  blockedMs: 0,
  owesReport: true,
  turnBegan: true,
};
const [SEALED, UNSEALED] = [{ sealed: true }, { sealed: false }];
const DIALOG = seen("blocked", { dialog: "Proceed?" });

test.each([
  ["a sealed report of a worker that is gone", "complete", { report: SEALED, seen: undefined }],
  ["a sealed report under a dialog", "complete", { report: SEALED, seen: DIALOG, blockedMs: BLOCKED_MS }],
  ["half a report of a worker that is gone", "gone", { report: UNSEALED, seen: undefined }],
  ["a report that was just written to", "resting", { report: UNSEALED, sealOnScreen: true }],
  ["a quiet report", "unsealed", { report: UNSEALED, quietMs: QUIET_MS }],
  [
    "a quiet report with its seal on screen",
    "complete",
    { report: UNSEALED, quietMs: QUIET_MS, sealOnScreen: true },
  ],
  ["a dialog seen once", "working", { seen: DIALOG }],
  ["a dialog seen twice", "blocked", { seen: DIALOG, blockedMs: BLOCKED_MS }],
  ["a limit banner at rest", "out_of_quota", { seen: seen("idle", { limit: {} }), owesReport: false }],
  ["a short rest with a report owed", "resting", {}],
  ["a long rest with a report owed", "stalled", { restingMs: STALL_MS }],
  [
    "a long rest with a background task",
    "working",
    { restingMs: STALL_MS, seen: seen("idle", { background: true }) },
  ],
  ["a rest after a turn that owes nothing", "settled", { owesReport: false }],
  ["a rest before any turn", "resting", { owesReport: false, turnBegan: false }],
  ["a still screen that Herdr calls working", "working", { owesReport: false, seen: seen("working") }],
])("%s is %s", (_, outcome, evidence) => {
  expect(judge({ ...RESTED, ...evidence })).toBe(outcome);
});
