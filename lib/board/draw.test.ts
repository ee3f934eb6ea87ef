import { expect, test } from "bun:test";
import { entry, NOW } from "../../fixtures/board/entries.ts";
import { draw, repaint } from "./draw.ts";
import { keepingTimes } from "./entry.ts";
import { styled, textOf } from "./line.ts";

const report = { path: "/runs/demo/inbox/api.md", modifiedAt: 1, state: "unread" };
const SMALL = { columns: 80, rows: 24 };
const frame = (scene, size = SMALL) =>
  draw({ heading: ["Team demo", "star"], controls: {}, now: NOW, ...scene }, size);
const text = (scene, size) => frame(scene, size).map((line) => textOf(line).trimEnd());

const HOSTILE = "a\x1b[2J\x1b]52;c;aGk=\x07\x9b1m\x1bc\x08\r\n\t\u202eb\x1bP1$r";
const WIDE = "导出所有订单 👨‍👩‍👧 é́ 한국어 ".repeat(12);

function sceneOf(words, question) {
  const worker = entry(words, {
    task: words,
    branch: words,
    attention: words,
    notes: [words],
    screen: words,
  });
  return {
    heading: [words, words],
    entries: [worker, entry("b", { dialog: words }), entry("c", { report, team: undefined, headroom: 3 })],
    controls: {
      question: question && { asks: question, entry: worker, pane: words, text: words },
      notice: { text: words },
    },
    reportText: question === "kill" ? words : undefined,
    agents: [words],
    trouble: question === "name" ? words : undefined,
  };
}
const QUESTIONS = [undefined, "kill", "message", "name"];

test("at 80x24 a row has state, time, task, branch, report, mail and headroom, above the report", () => {
  const entries = [
    entry("api", {
      state: "idle",
      task: "Stream the export's rows",
      branch: "feat/api",
      report,
      headroom: 62.9,
    }),
    entry("ui", { state: "blocked", since: NOW - 4000, task: "导出所有订单导出所有订单", queued: 2 }),
  ];
  expect(text({ entries, reportText: "# Done\r\n\r\n\tAll pass" }).filter(Boolean)).toMatchInlineSnapshot(`
    [
      " Team demo · star                                         ▲ 1 blocked  ○ 1 idle",
      "   WORKER  STATE      FOR  TASK                BRANCH    REPORT  MAIL      LEFT",
      " › api     ○ idle      1m  Stream the export…  feat/api  unread  -          62%",
      "   ui      ▲ blocked   4s  导出所有订单导出…   -         -       2 queued     -",
      " ── api's report · codex · feat/api · Stream the export's rows ────────────────",
      " # Done",
      "     All pass",
      " j/k select  m message  g acknowledge  K kill  o open  p adopt  q quit",
    ]
  `);
});

test("a wide terminal adds the agent, the pane and a bar", () => {
  const entries = [
    entry("api", { worker: { pane_id: "w2:p1" }, headroom: 31, attention: "Help", queued: 1 }),
  ];
  expect(text({ entries }, { columns: 200, rows: 50 })[3]).toMatch(
    /api +codex +w2:p1 .* attention \+1 +█{4}░{6} +31%$/,
  );
});

test("at 80 columns, a board of several workflows keeps every column", () => {
  const long = { task: WIDE, branch: "feat/a-long-branch", report, queued: 12, headroom: 100 };
  const entries = [entry("implementer", long), entry("job", { team: undefined, workflow: "dispatch" })];
  expect(text({ entries })[3]).toMatch(/^ › impl\S+ +team .* 1m 导出.* feat\/.* unread 12 queued 100%$/);
});

test("a dialog comes before a report, and its last lines are kept", () => {
  const dialog = `${"a long diff\n".repeat(40)}1. Yes\n2. No`;
  const lines = text({ entries: [entry("api", { dialog, report })], reportText: "Done" });
  expect(lines[5]).toContain("api's dialog");
  expect(lines.slice(20, 22)).toEqual([" 1. Yes", " 2. No"]);
});

test("a report that does not fit says so", () => {
  expect(text({ entries: [entry("api", { report })], reportText: "line\n".repeat(99) })[21]).toContain(
    "o opens",
  );
});

test("of many workers, the selected one is always in view, with its preview", () => {
  const entries = Array.from({ length: 40 }, (_, at) => entry(`w${at}`));
  for (const { key } of entries) {
    expect(text({ entries, controls: { selected: key } }).join("\n")).toMatch(
      new RegExp(`› ${key} .*\\d+-\\d+ of 40.*── ${key} `, "s"),
    );
  }
});

test("a long message shows its end", () => {
  const question = { asks: "message", entry: entry("api"), text: `${WIDE}\nthe end` };
  expect(text({ entries: [], controls: { question } })[22]).toMatch(/^ Message to api: ….*↵the end$/);
});

test("every frame fills its terminal and stays inside it, at any size", () => {
  for (const columns of [1, 2, 3, 9, 20, 41, 79, 80, 81, 135, 200]) {
    for (const rows of [1, 2, 5, 8, 24, 50]) {
      for (const question of QUESTIONS) {
        const lines = text(sceneOf(WIDE, question), { columns, rows });
        expect(lines).toHaveLength(rows);
        expect(Math.max(...lines.map((line) => Bun.stringWidth(line)))).toBeLessThan(columns);
      }
    }
  }
});

test("wide characters keep the columns in line", () => {
  for (const columns of [80, 81, 200]) {
    const entries = [entry("a", { task: WIDE, headroom: 50 }), entry("b", { task: "x", headroom: 50 })];
    const [first, second] = text({ entries }, { columns, rows: 24 }).slice(3);
    expect(first).toEndWith("50%");
    expect(Bun.stringWidth(first)).toBe(Bun.stringWidth(second));
  }
});

test("no text can put a control character in a frame", () => {
  for (const question of QUESTIONS)
    expect(text(sceneOf(HOSTILE, question)).join("")).not.toMatch(/[\p{Cc}\u202e]/u);
});

test("without colour, the words and the selection remain", () => {
  const paint = (hasColour) =>
    frame(sceneOf("x"))
      .map((line) => styled(line, hasColour))
      .join("\n");
  const codes = (painted) =>
    new Set([...painted.matchAll(/\[([\d;]+)m/g)].flatMap(([, list]) => list.split(";")));
  expect(codes(paint(false))).toEqual(new Set(["0", "1", "2", "7"]));
  expect(codes(paint(true))).toContain("36");
  expect(Bun.stripANSI(paint(false))).toBe(Bun.stripANSI(paint(true)));
});

test("only the rows that changed are written", () => {
  expect(repaint(["a", "b"], ["a", "b"])).toBe("");
  expect(repaint(["a", "b"], ["a", "c"])).toBe("\x1b[?2026h\x1b[2Hc\x1b[K\x1b[?2026l");
});

test("a turn's time runs on until the state changes", () => {
  const since = (state) =>
    keepingTimes([entry("a", { state, since: 1 })], [entry("a", { since: 9 })])[0].since;
  expect([since("working"), since("blocked")]).toEqual([1, 9]);
});
