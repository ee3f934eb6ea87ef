import { expect, test } from "bun:test";
import { headroomIn } from "./headroom.ts";

const NOW = 100 * 86_400_000;
const MINUTE = 60_000;

function reading(label, usedPct, minutesAgo, rest = {}) {
  return {
    label,
    usedPct,
    at: NOW - minutesAgo * MINUTE,
    resets: null,
    resetsAt: null,
    source: "status-line",
    ...rest,
  };
}

const pct = (readings, model = null) => headroomIn(readings, model, NOW).pct;

test("each window takes its newest reading, and the tightest gives the headroom", () => {
  expect(pct([reading("5h", 90, 9), reading("week", 40, 9), reading("5h", 10, 1)])).toBe(60);
  expect(pct([reading("5h", 10, 1), reading("5h", 20, 1)])).toBe(80);
  expect(pct([reading("5h", 104, 1)])).toBe(0);
  expect(pct([])).toBeNull();
});

test("a window that has reset is free, and is dropped once a later reading lacks it", () => {
  const spent = reading("5h", 100, 90, { resetsAt: NOW - MINUTE });
  expect(pct([spent])).toBe(100);
  expect(headroomIn([spent, reading("week", 5, 0)], null, NOW).windows).toMatchObject([{ label: "week" }]);
});

test("of two spent windows, the later reset is the one to wait for", () => {
  const windows = [1, 900].map((minutes) =>
    reading(`${minutes}`, 100, 1, { resetsAt: NOW + minutes * MINUTE }),
  );
  expect(headroomIn(windows, null, NOW).tightest.label).toBe("900");
});

test("a limit on one model counts for that model, and for a worker whose model is unknown", () => {
  const readings = [reading("week", 20, 1), reading("spark", 100, 1, { model: "GPT-5.3-Codex-Spark" })];
  expect(["gpt-5.3-codex", "gpt-5.3-codex-spark", null].map((model) => pct(readings, model))).toEqual([
    80, 0, 0,
  ]);
});

test("a banner outlasts a usage screen and its own request's figures, but not a later response", () => {
  const banner = reading("limit", 100, 10, { source: "limit-banner" });
  expect(pct([banner, reading("5h", 37, 1, { source: "usage-screen" })])).toBe(0);
  expect(pct([banner, reading("5h", 97, 9.99)])).toBe(0);
  expect(pct([banner, reading("5h", 2, 1)])).toBe(98);
});
