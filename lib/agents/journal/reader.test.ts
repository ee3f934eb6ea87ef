import { Database } from "bun:sqlite";
import { afterAll, describe, expect, test } from "bun:test";
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeWhole } from "../../util/files.ts";
import { builtInProfile } from "../registry.ts";
import { JournalReader } from "./reader.ts";
import { hasBackgroundWork } from "./turn.ts";

const JOURNALS = join(import.meta.dir, "../../../fixtures/journals");
const SESSION = "4080550f-1d70-436e-97e5-5ef8ba89314f";
const [CWD, PID] = ["/srv/demo/app", 4242];
const LONG = /^First paragraph .* at all\.\n\n1\. Yes, do this\n2\. No, do that\n\nVERDICT: approve$/;

const scratch = mkdtempSync(join(tmpdir(), "journals-"));
afterAll(() => rmSync(scratch, { recursive: true }));

/** Where each CLI keeps its log, and the files that lead to it. */
const LAYOUTS = {
  claude: [
    `projects/-srv-demo-app/${SESSION}.jsonl`,
    { [`sessions/${PID}.json`]: { sessionId: SESSION, cwd: CWD } },
  ],
  codex: [`sessions/2027/01/04/rollout-2027-01-04T17-54-34-${SESSION}.jsonl`, {}],
  grok: [
    `sessions/%2Fsrv%2Fdemo%2Fapp/${SESSION}/updates.jsonl`,
    { "active_sessions.json": [{ session_id: SESSION, pid: PID }] },
  ],
  copilot: [`session-state/${SESSION}/events.jsonl`, { [`session-state/${SESSION}/inuse.${PID}.lock`]: PID }],
  gemini: ["tmp/app/chats/session-1.jsonl", { "projects.json": { projects: { [CWD]: "app" } } }],
  pi: [`sessions/--srv-demo-app--/2027-01-04T17-54-36-590Z_${SESSION}.jsonl`, {}],
  opencode: ["opencode.db", {}],
};

function recorded(kind) {
  const name = readdirSync(JOURNALS).find((each) => each.startsWith(`${kind}-`));
  return readFileSync(join(JOURNALS, name), "utf8");
}

/** The recorded log up to the line that first holds `text`. */
function before(kind, text) {
  const log = recorded(kind);
  const start = kind === "opencode" ? "\nINSERT INTO message" : "\n";
  expect(log).toContain(text);
  return log.slice(0, log.lastIndexOf(start, log.indexOf(text)) + 1);
}

function lay(kind, log) {
  const configFolder = mkdtempSync(join(scratch, kind));
  const [name, others] = LAYOUTS[kind];
  const path = join(configFolder, name);
  for (const [file, content] of Object.entries(others))
    writeWhole(join(configFolder, file), JSON.stringify(content));
  if (kind === "opencode") new Database(path).exec(`BEGIN; ${log} COMMIT;`);
  else writeWhole(path, log);
  const open = (line, more = {}) =>
    new JournalReader(builtInProfile(kind).journal, {
      configFolder,
      cwd: CWD,
      pids: [1, PID],
      line,
      sentAt: 1,
      ...more,
    });
  return { configFolder, path, open };
}

const turnOf = (kind, line, until) => lay(kind, before(kind, until)).open(line).read().turn;

describe.each(Object.keys(LAYOUTS))("a real log of %s", (kind) => {
  test("gives a reply exactly, with its tokens", () => {
    const turn = turnOf(kind, "DO:long", "DO:tool");
    expect(turn).toMatchObject({
      state: "ended",
      failure: null,
      limit: null,
      tokens: { input: 10, output: 10 },
    });
    expect(turn.reply).toMatch(LONG);
  });

  test("gives what follows a tool call as the reply, and counts both requests once", () => {
    const turn = turnOf(kind, "DO:tool", "DO:401");
    expect(turn).toMatchObject({ state: "ended", tokens: { input: 20, output: 20 } });
    expect(turn.reply).toContain("from the tool");
  });

  test("gives a failed turn, with its remedy", () => {
    expect(turnOf(kind, "DO:401 Token expired", "DO:400")).toMatchObject({
      state: "ended",
      reply: "",
      failure: { remedy: "sign_in", message: expect.stringContaining("401") },
    });
    const next = ["pi", "opencode"].includes(kind) ? "DO:slow" : "DO:bg";
    expect(turnOf(kind, "DO:400 The prompt is malformed", next).failure).toEqual({
      remedy: "hand_on",
      message: expect.stringContaining("The prompt is malformed"),
    });
  });

  test("forgets an error once a later turn has succeeded", () => {
    const next = kind === "copilot" ? "DO:spent" : "DO:slow again";
    expect(turnOf(kind, "DO:401 Token expired", next)).toMatchObject({ failure: null, reply: "Noted." });
  });

  test("does not take an earlier copy of the prompt, or another prompt, for a receipt", () => {
    const { open } = lay(kind, recorded(kind));
    expect(open("DO:long", { sentAt: Date.parse("2027-01-04T17:55:10Z") }).read().problem).toContain(
      "does not hold",
    );
    expect(open("DO:lo").read().turn).toBeUndefined();
  });
});

test.each(["claude", "codex", "grok", "copilot", "pi", "opencode"])("%s logs a spent quota", (kind) => {
  expect(turnOf(kind, "DO:spent", "DO:cut")).toMatchObject({
    failure: null,
    limit: { banner: expect.stringMatching(/limit/) },
  });
});

test.each(["codex", "gemini", "pi", "opencode"])("%s logs an interruption, which is no failure", (kind) => {
  expect(turnOf(kind, "DO:slow again", "DO:spent")).toMatchObject({ state: "interrupted", failure: null });
});

test.each([
  ["claude", "DO:fan", "<task-id>a8c6", "DO:slow again"],
  ["grok", "DO:fan", "subagent_finished", "DO:slow again"],
  ["grok", "DO:bg", "task_completed", "DO:fan"],
])("%s logs the background work of %s until it has ended", (kind, line, ends, next) => {
  const waiting = turnOf(kind, line, ends);
  expect([waiting.state, hasBackgroundWork(waiting)]).toEqual(["ended", true]);
  expect(hasBackgroundWork(turnOf(kind, line, next))).toBe(false);
});

test("a prompt that Claude Code has queued is received, and the running turn's end is not its own", () => {
  const turn = turnOf("claude", "And one more thing", '"promptSource":"queued"');
  expect(turn).toMatchObject({ state: "queued", reply: "" });
});

test("a log that arrives a few bytes at a time gives the same turn, and no half of a reply", () => {
  const log = Buffer.from(before("claude", "DO:tool"));
  const { path, open } = lay("claude", "");
  const reader = open("DO:long");
  for (let at = 0; at < log.length; at += 97) {
    appendFileSync(path, log.subarray(at, at + 97));
    const reply = reader.read().turn?.reply;
    if (reply) expect(reply).toMatch(LONG);
  }
  expect(reader.read()).toEqual({ path, session: SESSION, turn: turnOf("claude", "DO:long", "DO:tool") });
});

test("what has been read is not read again", () => {
  const log = before("codex", "DO:tool");
  const { path, open } = lay("codex", log);
  const reader = open("DO:long");
  const first = reader.read();
  writeFileSync(path, "x".repeat(Buffer.byteLength(log)));
  expect(reader.read()).toEqual(first);
  expect(first.session).toBe(SESSION);
});

test("opencode's answer is read only once its row is complete", () => {
  const { path, open } = lay("opencode", before("opencode", "DO:tool"));
  const database = new Database(path);
  const set = (time) =>
    database.run("UPDATE message SET data = json_set(data, '$.time.completed', ?)", [time]);
  const reader = open("DO:long");
  set(null);
  expect(reader.read().turn).toMatchObject({ state: "running", reply: "" });
  set(2);
  expect(reader.read().turn).toMatchObject({ state: "ended", reply: expect.stringMatching(LONG) });
});

test("of a huge log only the end is read, and a turn that is itself huge is left to the screen", () => {
  const filler = `${JSON.stringify({ type: "other", text: "x".repeat(1 << 20) })}\n`.repeat(33);
  const sentAt = Date.parse("2027-01-04T17:55:10Z");
  const log = before("codex", "DO:401");
  expect(
    lay("codex", filler + log)
      .open("DO:tool", { sentAt })
      .read().turn.reply,
  ).toContain("from the tool");
  expect(
    lay("codex", log + filler)
      .open("DO:tool", { sentAt })
      .read().problem,
  ).toContain("more than 32 MiB");
});

test("a log that is missing, torn, cut short, of an unknown shape or left behind says so", () => {
  const log = before("claude", "DO:tool");
  const problemOf = (text, more) => lay("claude", text).open("DO:long", more).read().problem;
  expect(problemOf(log, { pids: [7] })).toBe("no journal was found");
  expect(problemOf(`${log}{"type":"assis\n`)).toContain("torn");
  expect(problemOf(`{"type":"assis\n${log}`)).toBeUndefined();
  expect(problemOf(log.replaceAll('"timestamp"', '"when"'))).toContain("no record of a known shape");

  const { configFolder, path, open } = lay("claude", log);
  const [cut, left] = [open("DO:long"), open("DO:long")];
  expect([cut.read().problem, left.read().problem]).toEqual([undefined, undefined]);
  writeFileSync(path, "");
  expect(cut.read().problem).toContain("cut short");
  writeFileSync(
    join(configFolder, `sessions/${PID}.json`),
    JSON.stringify({ sessionId: crypto.randomUUID(), cwd: CWD }),
  );
  expect(left.read().problem).toContain(`left session ${SESSION}`);

  const broken = lay("opencode", "");
  writeFileSync(broken.path, "not a database, though long enough to have a header");
  expect(broken.open("DO:long").read().problem).toContain("cannot be read");
});

test("a line that another worker got too identifies no log, unless the CLI or Herdr names the session", () => {
  const sentToOthers = () => true;
  const codex = lay("codex", recorded("codex"));
  expect(codex.open("DO:long", { sentToOthers }).read().problem).toContain("another worker's");
  expect(codex.open("DO:long", { sentToOthers, session: SESSION }).read().turn).toBeDefined();
  expect(lay("grok", recorded("grok")).open("DO:long", { sentToOthers }).read().turn).toBeDefined();
});
