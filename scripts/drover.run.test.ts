import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hearNotices } from "../fixtures/harness/notices.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { install, must } from "../fixtures/install/installed.ts";
import { Backlog } from "../fixtures/work/backlog.ts";
import { taskText } from "../fixtures/work/project.ts";
import { Round, WORKING } from "../fixtures/work/round.ts";
import { shellLine } from "../lib/util/shell.ts";
import { pathOf, ROOT } from "../tools/executables.ts";

const OUTSIDE = { pane: null };
const HOLDING = { ...WORKING, agents: { turn: "hold" } };

const status = async (stage) => (await stage.run("drover", ["--json"], OUTSIDE)).json;
const firstNeed = (stage, state) =>
  eventually(
    async () => (await status(stage)).needs_you.find((need) => need.state === state),
    `the need ${state}`,
  );
const developer = async (stage, backlog, count = 1) =>
  stage.worker(await eventually(() => backlog.agentsIn("developer")[count - 1], "a developer's brief"));

scene(
  "the README's commands take a fresh install to a merge, in a repository with no remote",
  async (stage) => {
    await install(stage);
    await stage.repo.git("remote", "remove", "origin");
    const env = { PATH: `${stage.home}/.local/bin:${stage.env.PATH}` };
    const run = (line) => must(stage.run("sh", ["-c", line], { env }));
    expect(readFileSync(join(ROOT, "README.md"), "utf8")).toMatch(/^drover init\b.*\ndrover run "/m);
    await run("drover init --yes --trust");
    const { stdout } = await run('drover run "Add leap.sh, which tells leap years"');
    expect(stdout).toMatch(/building: \w+\n.*review: .*merged as \w{7}\n.*1 of 1 merged/s);
    expect((await run("sh leap.sh 2024")).stdout).toBe("yes\n");
    expect((await run("drover")).stdout).toMatch(/^Nothing needs you\n\nDone\n✓ add-leap-sh.* 60 tokens\n/);
  },
  WORKING,
);

scene(
  "a question is shown and notified once, only a person answers it, and show tells the story",
  async (stage) => {
    const heard = hearNotices(stage);
    const backlog = await Backlog.checked(stage);
    const files = backlog.files({ "a.sh": { slips: ["alone", "question", "bug"] } });
    const running = stage.start("drover", ["run", "--json", ...files]);
    const need = await firstNeed(stage, "question");
    expect(need).toMatchObject({
      name: "add-a-sh",
      command: "drover answer add-a-sh ANSWER",
      reason: "Do years before 1582 count?",
    });

    const answer = (options, ...args) =>
      stage.run("drover", ["answer", "add-a-sh", "--json", ...args], options);
    const { pane } = await developer(stage, backlog);
    expect((await answer({ pane }, "Yes")).json.error.code).toBe("worker_cannot_dispatch");
    expect((await answer(OUTSIDE, "ANSWER")).exit).toBe(2);
    expect((await answer(OUTSIDE, "No: \x1b[2Jonly later ones")).json.did).toBe("answered");
    expect(await running.done).toMatchObject({
      exit: 0,
      json: { state: "finished", cost: { input_tokens: 70, counted: 7 } },
    });
    expect(heard().map(({ title }) => title)).toEqual(["add-a-sh has a question", "The run has ended"]);

    const { json } = await stage.run("drover", ["show", "add-a-sh", "--json"], OUTSIDE);
    expect(json).toMatchObject({ state: "merged", decisions: [{ kind: "answer" }] });
    expect(json.findings[0]).toMatchObject({ label: "blocking", text: expect.stringContaining("centuries") });
    expect(json.files.map(({ path }) => path)).toEqual(["a.sh", "a.sh.log", "tests/a.sh"]);
    expect(json.seats.map(({ cost }) => cost.output_tokens)).toEqual(Array(7).fill(10));
    const { stdout } = await stage.run("drover", ["show", "add-a-sh"], OUTSIDE);
    expect(stdout).toContain("→ No: only later ones");
    expect((await answer(OUTSIDE, "More")).json.error.code).toBe("task_over");
  },
  WORKING,
);

scene(
  "stop interrupts every worker and keeps the edits, and run goes on from another pane",
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    await stage.run("herd-dispatch", ["assign", "--kind", "codex", "--name", "side", "--message", "Work"]);
    const running = stage.start("drover", [
      "run",
      "--hire",
      "claude,claude",
      ...backlog.files({ "a.sh": {} }),
    ]);
    const [first, side] = [await developer(stage, backlog), await stage.worker("side")];
    await first.until("working");
    const worktree = /^- Worktree: `(.*)`$/m.exec(await backlog.lastBrief("developer"))[1];
    stage.write(join(worktree, "half.txt"), "Half an edit\n");

    const stopped = await stage.run("drover", ["stop", "--json"], OUTSIDE);
    expect(stopped.json).toMatchObject({ ok: true, stopped: ["add-a-sh"], interrupted: ["side"] });
    await Promise.all([first.until("idle"), side.until("idle")]);
    expect((await running.done).exit).toBe(3);
    expect(await firstNeed(stage, "stopped")).toMatchObject({ command: "drover run" });
    const collect = async () =>
      (await stage.run("herd-dispatch", ["collect", "--name", "side", "--wait"])).json;
    expect((await collect()).error).toMatchObject({
      code: "stalled",
      message: expect.stringContaining("drover stop"),
    });
    expect((await stage.run("drover", ["answer", "side", "Go on"], OUTSIDE)).stdout).toBe(
      "Delivered to side\n",
    );
    await side.until("working");
    await side.finish("All done");
    expect(await collect()).toMatchObject({ ok: true, result_excerpt: expect.stringContaining("All done") });

    const again = stage.start("drover", ["run"], { pane: await stage.addPane() });
    await developer(stage, backlog, 2);
    expect(readFileSync(join(worktree, "half.txt"), "utf8")).toBe("Half an edit\n");
    expect(stage.agents.launches()).toHaveLength(3);
    expect((await again.kill("SIGINT")).exit).toBe(130);
    expect(await firstNeed(stage, "undriven")).toMatchObject({ name: "add-a-sh" });
    expect((await stage.run("drover", ["answer", "add-a-sh", "--end", "--json"])).json.task.state).toBe(
      "abandoned",
    );
  },
  HOLDING,
);

scene(
  "with no command running, status sees a dialog and stores nothing, and the plugin notifies it once",
  async (stage) => {
    const heard = hearNotices(stage);
    const backlog = await Backlog.checked(stage);
    await stage.run("drover", [
      "run",
      "--timeout",
      "0",
      "--hire",
      "claude,codex",
      ...backlog.files({ "a.sh": {} }),
    ]);
    const worker = await developer(stage, backlog);
    await worker.dialog("approval");
    const need = await firstNeed(stage, "blocked");
    expect(need).toMatchObject({ name: "add-a-sh", command: `herdr agent focus ${worker.pane}` });
    expect(heard()).toEqual([]);

    const approve = async () => {
      await stage.call("pane.send_keys", { pane_id: worker.pane, keys: ["enter"] });
      await worker.until("working");
    };
    await approve();
    await stage.call("plugin.link", { path: ROOT });
    await worker.dialog("approval");
    await eventually(() => heard().length > 0, "a notification");
    await stage.run("drover", ["run", "--timeout", "1"]);
    expect(heard().map(({ title }) => title)).toEqual(["add-a-sh waits at a dialog"]);
    const { pane } = await stage.call("pane.get", { pane_id: worker.pane });
    expect(pane).toMatchObject({
      display_agent: "build · add-a-sh",
      tokens: { task: "add-a-sh", stage: "build" },
    });

    const running = stage.start("drover", ["run"]);
    await eventually(() => running.output().stdout.includes("add-a-sh"));
    await stage.server.stop();
    expect((await running.done).exit).toBe(1);
    expect(heard().at(-1).title).toBe("The run has broken off");
    expect((await status(stage)).needs_you.map(({ name }) => name)).toEqual(["Herdr", "add-a-sh"]);
  },
  HOLDING,
);

scene(
  "run waits at a CLI's start-up question, and the board answers a task and goes to its pane",
  async (stage) => {
    const heard = hearNotices(stage);
    stage.script({ kind: "claude" }, { startDialog: "trust" });
    const backlog = await Backlog.checked(stage);
    const files = backlog.files({ "a.sh": { slips: ["alone", "question"] } });
    const running = stage.start("drover", ["run", "--hire", "claude,codex", ...files]);
    await eventually(() => running.output().stdout.includes("claude waits at a dialog"));
    await stage.call("pane.send_keys", {
      pane_id: (await firstNeed(stage, "blocked")).pane_id,
      keys: ["down", "enter"],
    });

    const { pane_id } = await stage.addPane();
    const type = (text) => stage.call("pane.send_text", { pane_id, text });
    const shows = (pattern) =>
      eventually(async () => pattern.test(await stage.screen(pane_id)), String(pattern));
    await type(`PAGER='cat >$HOME/diff' ${shellLine(pathOf("drover"))} board\r`);
    await shows(/› add-a-sh +task .*▲ question/);
    await type("m");
    await shows(/Answer add-a-sh:/);
    await type("They do not\r");
    expect((await running.done).exit).toBe(0);
    await shows(/› add-a-sh +task .*✓ merged/);
    await type("d");
    await eventually(() => readFileSync(join(stage.home, "diff"), "utf8").includes("+++ b/a.sh"));
    await shows(/Enter pane/);
    await type("j\r");
    const { pane } = await stage.worker("claude");
    await eventually(async () => (await stage.call("pane.get", { pane_id: pane })).pane.focused);
    expect(await backlog.lastBrief("tester")).toContain("They do not");
    expect(heard().map(({ title }) => title)).toEqual([
      "claude waits at a dialog",
      "add-a-sh has a question",
      "The run has ended",
    ]);
  },
  WORKING,
);

scene(
  "an issue that touches a protected path goes on only with --approve, and a lead keeps its own task",
  async (stage) => {
    const round = await Round.open(stage);
    const [title, ...body] = taskText(["alone"]).split("\n");
    round.github.set({ issues: { 7: { title: title.replace("# ", ""), body: body.join("\n") } } });
    await stage.run("teamlead.sh", ["repo", "--protect", "leap.sh"]);
    const running = stage.start("drover", ["run", "7"]);
    expect(await firstNeed(stage, "needs_approval")).toMatchObject({
      command: "drover answer issue-7 --approve",
    });
    const answer = async (...args) =>
      (await stage.run("drover", ["answer", "--json", ...args], OUTSIDE)).json;
    expect((await answer("7", "Yes, I approve")).did).toBe("amended");
    await eventually(() => round.agentsIn("tester").length === 2);
    await firstNeed(stage, "needs_approval");
    expect(round.github.state.merges).toEqual([]);
    expect((await answer("7", "--approve")).did).toBe("approved");
    expect((await must(running.done)).stdout).toMatch(/issue-7 .*merged https:\S+\/pull\/\d+ as \w{7}/);

    await round.task("start", round.taskFile(["alone", "question"], "b.sh"), "--wait");
    expect((await status(stage)).needs_you[0]).toMatchObject({ name: "add-b-sh", state: "question" });
    expect((await answer("add-b-sh", "No")).did).toBe("answered");
    expect((await round.task("wait")).json.state).toBe("built");
  },
  WORKING,
);
