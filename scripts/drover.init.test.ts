import { expect } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { shellLine } from "../lib/util/shell.ts";
import { pathOf } from "../tools/executables.ts";

const FILES = { files: { "test.sh": "test -e made\n", ".gitignore": "made\n" } };
const stored = async (stage) => (await stage.run("teamlead.sh", ["repo"])).json;

scene(
  "init stores only what it was told to and what has passed, and leaves the checkout alone",
  async (stage) => {
    const init = (...flags) => stage.run("drover", ["init", "--json", ...flags], { pane: null });
    expect(await init("--trust")).toMatchObject({ exit: 3, json: { checks: ["sh test.sh"], stored: false } });
    const failed = await init(
      "--yes",
      "--trust",
      "--check",
      "echo TOKEN=abcdef123456; false",
      "--check",
      "touch litter",
    );
    expect(failed.exit).toBe(1);
    expect(failed.json.trial).toMatchObject({
      steps: [{}, { problem: "It failed with exit 1", output: expect.stringContaining("[redacted]") }, {}],
      litter: ["litter"],
    });
    expect((await init("--yes", "--hire", "claude,gemini")).json.error.message).toContain(
      '"gemini" is not on PATH',
    );
    expect(await stored(stage)).toMatchObject({ trusted: false, checks: [] });

    const mine = stage.write("home/.config/drover/config.json", "{} // mine");
    expect((await init("--yes", "--setup", "touch made")).exit).toBe(0);
    const answers = { setup: ["touch made"], checks: ["sh test.sh"], hire: ["claude", "codex", "grok"] };
    expect(await stored(stage)).toMatchObject({ ...answers, trusted: false });
    expect((await init("--yes", "--trust", "--no-try")).json).toMatchObject({ ...answers, trusted: true });
    expect(await Bun.file(mine).text()).toBe("{} // mine");
    expect(existsSync(join(stage.repo.path, "made"))).toBe(false);
    expect((await stage.repo.git("worktree", "list")).split("\n")).toHaveLength(1);
  },
  FILES,
);

scene(
  "on a terminal, init asks, and trusts only on a yes",
  async (stage) => {
    const { pane_id } = stage.lead;
    const reply = async (question, text) => {
      await eventually(async () => question.test((await stage.screen(pane_id)).trimEnd()), String(question));
      await stage.call("pane.send_input", { pane_id, text, keys: ["enter"] });
    };
    await reply(/\$$/, shellLine(pathOf("drover"), "init"));
    await reply(/Try them .*\]$/, "");
    await reply(/What now\? .*\]$/, "");
    await reply(/Setup 1:$/, "touch made");
    await reply(/Setup 2:$/, "");
    await reply(/Check 1: sh test.sh$/, "");
    await reply(/Check 2:$/, "");
    await reply(/Try them .*\]$/, "y");
    await reply(/Workers: claude,codex,grok$/, ",claude");
    await reply(/Trust this repository\? .*\]$/, "");
    await eventually(async () => (await stage.screen(pane_id)).includes("Stored."));
    const hire = ["claude", "codex", "grok", "claude"];
    expect(await stored(stage)).toMatchObject({ setup: ["touch made"], hire, trusted: false });
    const { $schema } = await Bun.file(join(stage.home, ".config/drover/config.json")).json();
    expect(existsSync(Bun.fileURLToPath($schema))).toBe(true);
  },
  FILES,
);

scene("doctor gives each remedy, and fails only for what Drover cannot work without", async (stage) => {
  const doctor = async (flags = [], env = {}) => {
    const { exit, json } = await stage.run("drover", ["doctor", "--json", ...flags], { env });
    return { exit, ...Object.fromEntries(json.findings.map((each) => [each.subject, each])) };
  };
  const says = (state, remedy) => ({ state, remedy: expect.stringContaining(remedy) });
  stage.addProgram("codex", "echo codex-cli 9.9.9");
  stage.addProgram("pi", "echo broken >&2; exit 1");
  stage.write("home/.config/drover/config.json", { notify_command: 'cat > "$HOME/heard"' });
  expect(await doctor(["--notify"])).toMatchObject({
    exit: 0,
    Herdr: { state: "ok" },
    Plugin: says("warning", "herdr plugin link"),
    Notifications: says("warning", "[ui.toast]"),
    claude: { state: "ok" },
    codex: says("warning", "capture"),
    pi: says("warning", "pi --version"),
    Repository: says("warning", "drover init"),
    Forge: { state: "ok" },
  });
  expect(await Bun.file(join(stage.home, "heard")).text()).toContain("a test");

  stage.write("home/.config/drover/config.json", { notify: "x" });
  stage.write(
    stage.ledgerPath,
    "This is no database, though it is long enough to be taken for one".repeat(9),
  );
  rmSync(stage.repo.origin, { recursive: true });
  expect(await doctor([], { HERDR_SOCKET_PATH: join(stage.dir, "none.sock") })).toMatchObject({
    exit: 1,
    Herdr: says("failed", "Start Herdr"),
    Settings: { state: "failed", says: expect.stringContaining('unknown key "notify"') },
    Ledger: says("failed", "backup"),
    Forge: { state: "failed" },
  });
});

scene("bash completes verbs, flags and choices", async (stage) => {
  const script = stage.write("drover.bash", (await stage.run("drover", ["completions", "bash"])).stdout);
  const complete = async (...words) => {
    const call = `. ${script}; COMP_WORDS=(drover "$@"); COMP_CWORD=$#; _drover drover "\${COMP_WORDS[$#]}" "\${COMP_WORDS[$#-1]}"; echo "\${COMPREPLY[@]}"`;
    return (await stage.run("bash", ["-c", call, "bash", ...words])).stdout.trim();
  };
  expect(await complete("do")).toBe("doctor");
  expect(await complete("init", "--tr")).toBe("--trust");
  expect(await complete("init", "--setup", "")).toBe("");
  expect(await complete("completions", "")).toBe("bash zsh fish");
});
