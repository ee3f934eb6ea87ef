import { afterAll, expect, test } from "bun:test";
import { appendFileSync, mkdtempSync, rmSync, truncateSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { logWindow, rolloutPath, tokenCount } from "../../fixtures/harness/quota.ts";
import { builtInProfile } from "../agents/registry.ts";
import { writeWhole } from "../util/files.ts";
import { readCodexLogs } from "./codex-log.ts";
import { headroomIn } from "./headroom.ts";
import { withTap } from "./tap.ts";
import { readTap, writeTap } from "./tap-file.ts";

const dir = mkdtempSync(join(tmpdir(), "drover-quota-"));
afterAll(() => rmSync(dir, { recursive: true }));

const figures = (readings) => readings.map(({ label, usedPct }) => [label, usedPct]);

test("a log too large to load is read from its end, past a long line and a torn one", () => {
  const log = rolloutPath(join(dir, "large"));
  writeWhole(log, "");
  truncateSync(log, 2 ** 33);
  const output = JSON.stringify({
    type: "response_item",
    payload: tokenCount({ primary: logWindow(1, 300) }).repeat(2000),
  });
  const limits = (used) => tokenCount({ primary: logWindow(used, 299), secondary: null });
  appendFileSync(log, `\n${limits(44)}${output}\n${limits(0).slice(0, -5)}`);
  expect(figures(readCodexLogs(join(dir, "large")))).toEqual([["5h limit", 44]]);
});

test("the newest event wins, whichever day its session began, and another limit stays apart", () => {
  const home = join(dir, "sessions");
  const spark = tokenCount({ limit_id: "codex_x", limit_name: "Spark", primary: logWindow(99, 300) });
  writeWhole(
    rolloutPath(home, "old", "2026/12/28"),
    tokenCount({ primary: logWindow(60, 300) }, 1000) + spark,
  );
  writeWhole(
    rolloutPath(home, "new"),
    tokenCount({ primary: logWindow(20, 300) }, 60_000) + tokenCount(null),
  );
  expect(figures(readCodexLogs(home))).toEqual([
    ["5h limit", 60],
    ["Spark 5h limit", 99],
  ]);
  expect(figures(readCodexLogs(home, "new"))).toEqual([["5h limit", 20]]);
  expect(readCodexLogs(join(dir, "absent"))).toEqual([]);
});

test("an event that repeats an earlier window does not hide the current one, in its own log or another", () => {
  const current = tokenCount({ primary: logWindow(88, 300) }, 60_000);
  const repeated = tokenCount({ primary: logWindow(0, 300, -3_600_000) }, -1000);
  const [one, two] = [join(dir, "one-log"), join(dir, "two-logs")];
  writeWhole(rolloutPath(one), current + repeated);
  writeWhole(rolloutPath(two, "busy"), current);
  writeWhole(rolloutPath(two, "idle"), repeated);
  for (const home of [one, two]) expect(headroomIn(readCodexLogs(home), null, Date.now()).pct).toBe(12);
});

test("a redraw does not make a tap's figures newer, and a response does", () => {
  const path = join(dir, "tap.json");
  const rate_limits = { five_hour: { used_percentage: 3 }, seven_day: null };
  const times = [
    [1, 500],
    [2, 500],
    [3, 0],
    [4, 90],
  ].map(([at, total_api_duration_ms]) => {
    writeTap(path, {
      at,
      folder: dir,
      status: { rate_limits, model: null, workspace: null, cost: { total_api_duration_ms } },
    });
    return readTap(path).at;
  });
  expect(times).toEqual([1, 1, 1, 4]);
});

test("only Claude Code is tapped, with the user's layout, and never over the user's own settings", () => {
  writeWhole(join(dir, ".claude/settings.local.json"), '{"statusLine": {"command": "mine", "padding": 2}}');
  const permissions = { additionalDirectories: [dir] };
  const [flag, value] = withTap(builtInProfile("claude"), dir, [
    "--settings",
    JSON.stringify({ permissions }),
  ]);
  expect(flag).toBe("--settings");
  expect(JSON.parse(value)).toEqual({
    permissions,
    statusLine: { type: "command", padding: 2, command: expect.stringContaining(" status-line-tap ") },
  });
  expect(withTap(builtInProfile("codex"), dir, [])).toEqual([]);
  for (const own of [["--settings=x.json"], ["--settings", '{"model":"opus"}']])
    expect(withTap(builtInProfile("claude"), dir, own)).toEqual(own);
});
