import { expect, test } from "bun:test";
import { entry } from "../../fixtures/board/entries.ts";
import { afterFailure, press } from "./keys.ts";

const report = { path: "/runs/demo/inbox/ui.md", modifiedAt: 1, state: "unread" };
const TEAM = [
  entry("api"),
  entry("ui", { report, attention: "Which port?" }),
  entry("old", { state: "ended" }),
];
const [api, ui] = TEAM;

/** `<name>` is a named key; any other character is typed. */
function play(script, entries = TEAM, start = {}) {
  let controls = start;
  const effects = [];
  for (const [text, name] of script.matchAll(/<([a-z-]+)>|./gu)) {
    const step = press(controls, name ? { name, text: "" } : { name: text.toLowerCase(), text }, entries);
    controls = step.controls;
    if (step.effect) effects.push(step.effect);
  }
  return { ...controls, effects };
}

test.each([
  ["j", "ui"],
  ["<down><down><up>", "ui"],
  ["jjjjk", "ui"],
  ["kk", "api"],
  ["<end>", "old"],
  ["<pagedown><home>", "api"],
])("%s selects %s", (script, name) => {
  expect(play(script).selected).toBe(name);
});

test("the selection stays with its worker when rows come and go", () => {
  expect(play("K", [entry("new"), ...TEAM], { selected: "ui" }).question.entry).toBe(ui);
  expect(play("K", [api], { selected: "ui" }).question.entry).toBe(api);
});

test("K kills only on y, and only the worker that it asked about", () => {
  expect(play("jK").effects).toEqual([]);
  for (const key of ["n", "K", "q", "<return>", "<escape>", "<ctrl-c>"]) {
    expect(play(`jK${key}y`)).toMatchObject({ effects: [], selected: "ui" });
  }
  expect(play("y", [api], play("jK")).effects).toEqual([{ verb: "kill", entry: ui }]);
});

test("in a message, the board's keys are text", () => {
  expect(play("mqK jy<return>").effects).toEqual([{ verb: "message", entry: api, text: "qK jy" }]);
});

test("a message can be edited or cancelled, and an empty one is not sent", () => {
  expect(play("m日本👨‍👩‍👧<backspace>").question.text).toBe("日本");
  expect(play("mone two <ctrl-w>").question.text).toBe("one ");
  expect(play("mone<ctrl-u><backspace> <return>")).toMatchObject({ effects: [], question: { text: " " } });
  expect(play("mone<escape><return>").effects).toEqual([]);
});

test("a paste is never a command, an answer or an Enter", () => {
  expect(play("<paste-start>Kyq<paste-end>").effects).toEqual([]);
  expect(play("K<paste-start>y<paste-end>").effects).toEqual([]);
  expect(play("m<paste-start>a<enter><tab>b<paste-end><return>").effects).toEqual([
    { verb: "message", entry: api, text: "a\n\tb" },
  ]);
});

test("g and o act where there is something to act on, and otherwise say so", () => {
  expect(play("jgo").effects).toEqual([
    { verb: "acknowledge", entry: ui },
    { verb: "open", report },
  ]);
  expect(play("g")).toMatchObject({ effects: [], notice: { text: "api has not asked for attention" } });
  expect(play("o")).toMatchObject({ effects: [], notice: { text: "api has no report" } });
  expect(play("<end>K").notice.text).toBe("old has left the team");
});

test("another workflow's worker can be read, and no more", () => {
  const job = [entry("job", { workflow: "dispatch", team: undefined, report })];
  expect(play("Kymg", job)).toMatchObject({ effects: [], notice: { isBad: true } });
  expect(play("o", job).effects).toEqual([{ verb: "open", report }]);
});

test("p asks for a pane and a name, even on an empty board", () => {
  expect(play("mKop w2:p1<return>extra<return>", []).effects).toEqual([
    { verb: "list-agents" },
    { verb: "adopt", entry: undefined, pane: "w2:p1", name: "extra" },
  ]);
});

test.each(["q", "<escape>", "<ctrl-c>"])("%s quits", (key) => {
  expect(play(key).effects).toEqual([{ verb: "quit" }]);
});

test("a message that failed comes back to be sent again, and displaces no other question", () => {
  const order = { verb: "message", entry: api, text: "Rebase" };
  expect(play("<return>", TEAM, afterFailure({}, order, "No")).effects).toEqual([order]);
  expect(afterFailure(play("jK"), order, "No").question.asks).toBe("kill");
});
