import { expect } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { scene } from "../fixtures/harness/scene.ts";

const SCREENS = join(import.meta.dir, "../fixtures/screens");
const CONFIG = "home/.config/teamlead/config.json";
const read = (path) => readFileSync(path, "utf8");

scene("capture says how each state is read and why, and sends no key", async (stage) => {
  const { ok, refused } = enveloped(stage, "herd-dispatch");
  const dev = await stage.addWorker("dev", { suggestion: "go ahead, merge" });
  const rest = await ok("capture dev");
  expect(rest).toMatchObject({ kind: "claude", takes_a_brief: true, shows: { composer: "", fresh: true } });
  expect(rest.screen).toContainEqual(expect.stringMatching(/go ahead, merge {2}<- composer/));

  await dev.draft("half a thought");
  expect(await enveloped(stage, "herd-tower").ok("capture", dev.pane)).toMatchObject({
    takes_a_brief: false,
    why_not: expect.stringMatching(/^dev's composer holds/),
    shows: { composer: "half a thought" },
  });
  await dev.draft("");
  await dev.dialog("upgrade");
  const blocked = await ok("capture dev");
  expect(blocked).toMatchObject({ status: "blocked", takes_a_brief: false });
  expect(blocked.screen).toContainEqual(expect.stringMatching(/Switch to it {2}<- asks for a key/));

  await dev.answer();
  await dev.crash();
  expect(await ok("capture --kind claude", dev.pane)).toMatchObject({
    takes_a_brief: false,
    why_not: expect.stringContaining("its shell has the keyboard"),
  });
  expect(dev.input()).toBe("");
  expect((await refused("capture nobody")).code).toBe("no_such_agent");
  expect((await refused("capture absent.ansi")).code).toBe("bad_capture");
  expect((await stage.run("herd-dispatch", ["capture", stage.lead.pane_id])).exit).toBe(2);
});

scene("a saved capture is a test for fixtures/screens, and replaces no file", async (stage) => {
  const { ok, refused } = enveloped(stage, "herd-dispatch");
  const dev = await stage.addWorker("dev", { history: "Add login" });
  await dev.draft("half a thought");
  const { saved, shows } = await ok("capture dev --save shots/draft");
  expect(saved).toEqual(["ansi", "json"].map((ending) => `${stage.repo.path}/shots/draft.${ending}`));
  // That fixture is this command's own output, and lib/agents/screens.test.ts runs it.
  expect(JSON.parse(read(saved[1]))).toEqual(JSON.parse(read(`${SCREENS}/scripted/claude-draft.json`)));
  const outside = enveloped(stage, "herd-dispatch", { pane: null });
  expect(await outside.ok("capture", saved[0])).toMatchObject({ kind: "claude", shows });
  expect((await outside.ok("capture --save", saved[0], saved[0])).saved).toEqual(saved);

  const manifest = stage.write("app/package.json", "{}");
  expect((await refused("capture dev --save package")).code).toBe("path_occupied");
  expect([read(manifest), existsSync(`${stage.repo.path}/package.ansi`)]).toEqual(["{}", false]);
});

scene("a credential is masked even where a colour changes inside it", async (stage) => {
  const screen = read(`${SCREENS}/claude-2.1.358/idle-ghost-suggestion.120x40.ansi`);
  const rows = [`token: \x1b[1mhunter2\x1b[0m`, `ghp_\x1b[31m${"a1".repeat(15)}\x1b[0m`, screen];
  const shot = stage.write("shot.ansi", rows.join("\r\n"));
  const answer = await enveloped(stage, "herd-dispatch").ok("capture --kind claude --save out", shot);
  expect(answer.screen.slice(0, 2)).toEqual(["  1 | token: [redacted]", "  2 | [redacted]"]);
  expect(read(answer.saved[0])).not.toMatch(/hunter2|a1a1/);
  expect(answer.shows.composer).toBe("");
});

scene("a composer that has changed is recognised once config.json describes it", async (stage) => {
  const { ok, refused } = enveloped(stage, "herd-dispatch");
  const drifted = read(`${SCREENS}/claude-2.1.358/idle-empty.120x40.ansi`).replaceAll("❯", "»");
  const line = `capture ${stage.write("drifted.ansi", drifted)} --kind claude`;
  expect(await ok(line)).toMatchObject({
    shows: { composer: null },
    why_not: expect.stringContaining("shows no claude composer"),
  });
  const composer = { top: "^─{8,}$", bottom: "^─{8,}$", prompt: "^»(?: |$)" };
  const trial = stage.write("trial.json", { profiles: { "Claude-Code": { composer } } });
  expect(await ok(`${line} --config ${trial}`)).toMatchObject({
    shows: { composer: "" },
    takes_a_brief: true,
  });

  for (const [claude, named] of [
    [{ screen: { spinner: "(" } }, "profiles.claude.screen.spinner"],
    [{ screen: { spiner: "x" } }, "profiles.claude.screen.spiner"],
  ]) {
    stage.write(CONFIG, { profiles: { claude } });
    expect(await refused(line)).toMatchObject({
      code: "config_error",
      message: expect.stringContaining(named),
    });
  }
});

scene("--unchecked sends with no look at the composer, but never at a dialog", async (stage) => {
  const { ok, refused } = enveloped(stage, "herd-dispatch");
  await ok("handoff --kind claude --name dev --message Go");
  const dev = await stage.worker("dev");
  await dev.until("idle");
  expect((await ok("send --name dev --unchecked --wait --message More")).composer_checked).toBe(false);
  await dev.dialog("upgrade");
  const typed = dev.input();
  expect((await refused("send --name dev --unchecked --message Again")).code).toBe("agent_blocked");
  expect([dev.input(), dev.prompts().length]).toEqual([typed, 2]);
});

scene(
  "a new limit banner means out of quota once config.json describes it",
  async (stage) => {
    const { ok, unmet } = enveloped(stage, "herd-dispatch");
    await ok("assign --kind claude --name dev --message Go");
    await (await stage.worker("dev")).finish("Allowance spent · resets 7:15pm");
    expect((await ok("capture dev")).shows.limit).toBe(false);
    stage.write(CONFIG, { profiles: { claude: { screen: { limit: "^● Allowance spent" } } } });
    expect((await ok("capture dev")).screen).toContainEqual(expect.stringMatching(/7:15pm {2}<- .*limit/));
    expect((await unmet("collect --name dev --wait")).error).toMatchObject({
      code: "out_of_quota",
      resets: "7:15pm",
    });
  },
  { agents: { turn: "hold" } },
);
