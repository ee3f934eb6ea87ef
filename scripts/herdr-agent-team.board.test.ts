import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { BoardPane, openBoard } from "../fixtures/board/board.ts";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { logWindow, rolloutPath, tokenCount } from "../fixtures/harness/quota.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { linkPlugin, SEAL, spawnTeam, TEAM } from "../fixtures/team/team.ts";

const HOLDING = { agents: { turn: "reply", turns: [{ turn: "hold" }] }, timeoutMs: 240_000 };
const rowOf = (screen, name) => screen.split("\n").find((line) => new RegExp(`^ [› ] ${name} `).test(line));

for (const size of [
  { columns: 80, rows: 24 },
  { columns: 200, rows: 50 },
]) {
  scene(
    `at ${size.columns}x${size.rows} the board follows a team, and its keys act on it`,
    async (stage) => {
      stage.write(rolloutPath(`${stage.home}/.codex`), tokenCount({ primary: logWindow(78, 300) }));
      const team = await spawnTeam(stage, {
        api: { agent: "codex", role: "builder", branch: "feat/api", task: "导出订单" },
        ui: { agent: "codex", task: "Progress" },
      });
      const [api, ui] = await Promise.all([team.worker("api"), team.worker("ui")]);
      const board = await openBoard(stage);
      const first = await board.shows(
        /› api .*working +\d+[sm] +导出订单 +feat\/api .* 22%/,
        / ui .*working/,
      );
      expect(first.trimEnd().split("\n")).toHaveLength(size.rows);
      expect(Bun.stringWidth(rowOf(first, "api").trimEnd())).toBe(
        Bun.stringWidth(rowOf(first, "ui").trimEnd()),
      );

      stage.write(team.path("inbox/api.md"), "Rows are streamed\n");
      await board.shows(/api .* partial/);
      stage.write(team.path("inbox/api.md"), `Rows are streamed\n${SEAL}\n`);
      await api.finish();
      await board.shows(/api .*idle .* unread/, "api's report", "Rows are streamed");

      await ui.dialog("approval");
      await board.press("down");
      await board.shows(/› ui .*blocked/, "ui's dialog", /1\. Yes/);
      const typedBefore = ui.input();
      await board.type("mUse 端口 8080\r");
      await board.shows("Queued for ui", /ui .* 1 queued/);
      expect(ui.input()).toBe(typedBefore);
      // No other command runs, so it is the board that drains the queue.
      await ui.answer(false);
      await ui.event("prompt", 2);
      await board.shows(/› ui (?!.*queued)/);
      expect(ui.prompts().slice(1)).toEqual(["Use 端口 8080"]);

      await team.runWith({ pane: api.pane }, "msg", "god", "Which schema?", "--attention");
      await board.type("k");
      await board.shows(/› api .* attention/, "Asks for attention: Which schema?", "1 message for the god");
      await board.type("g");
      await board.shows("Acknowledged", /› api (?!.*attention)/);
      expect(api.prompts().slice(1)).toEqual(["acknowledged"]);

      await board.type("jK");
      await board.shows("Kill ui?");
      await board.type("n");
      await board.shows("ui stays");
      expect((await team.status()).workers.map(({ lifecycle }) => lifecycle)).toEqual(["running", "running"]);
      await board.type("Ky");
      await board.shows("Killed ui", /ui .*ended/);
      const { panes } = await stage.call("pane.list");
      expect([api, ui].map(({ pane }) => panes.some(({ pane_id }) => pane_id === pane))).toEqual([
        true,
        false,
      ]);

      await board.press("up");
      await board.shows("› api");
      await board.type("q");
      expect(await board.shows("exit=0")).not.toContain("WORKER");
    },
    { ...HOLDING, size },
  );
}

scene(
  "the board adopts a pane, takes a paste as text and hands the keyboard to a pager",
  async (stage) => {
    const [team, extra] = await Promise.all([
      spawnTeam(stage, { api: {} }),
      stage.addWorker("spare", { kind: "codex" }),
    ]);
    const api = await team.worker("api");
    stage.write(team.path("inbox/api.md"), `Title \x1b]0;mine\x07here\n${SEAL}\n`);
    await api.finish();
    stage.addProgram(
      "pager",
      'cat "$2"; echo "paging $1"; read answer; echo "$answer" > "$HOME/answer"; cp "$2" "$HOME/paged"',
    );
    const board = await openBoard(stage, ["--run", team.dir], { PAGER: "pager -x" });
    await board.shows("Title here");

    await board.type("o");
    await board.shows("paging -x");
    await board.type("Kyq\r");
    await board.shows(/› api .* unread/);
    expect(readFileSync(`${stage.home}/answer`, "utf8")).toBe("Kyq\n");
    expect(readFileSync(`${stage.home}/paged`, "utf8")).toBe(`Title here\n${SEAL}\n`);

    await board.paste("Kyq");
    await board.type("m");
    await board.paste("First line\nSecond line");
    await board.shows("Message to api: First line↵Second line");
    await board.press("enter");
    expect((await api.assignment(2)).brief).toContain("First line\nSecond line");
    await board.shows("Delivered to api");

    await board.type("p");
    await board.shows(new RegExp(`${extra.pane} +codex +spare`));
    await board.type(`${extra.pane}\rGod Two\r`);
    await board.shows('"God Two" is not up to 32');
    await board.type("pspare\rextra\r");
    await board.shows("Adopted extra", / extra .*working/);
    expect(extra.prompts()).toHaveLength(1);

    await extra.limit();
    await api.crash();
    await board.shows(/ api .*failed/, / extra .*no quota .* 0%/, "api failed");
    await board.type("mStill there?\r");
    await board.shows("api is failed, so nobody was sent anything", "Message to api: Still there?");
    await board.press("esc");
    await board.shows("q quit");
  },
  HOLDING,
);

scene(
  "--all shows the workers of all four workflows, and acts on none but a team's",
  async (stage) => {
    const board = await openBoard(stage, ["--all"]);
    await board.shows("No workers");
    const [dispatch, tower] = [enveloped(stage, "herd-dispatch"), enveloped(stage, "herd-tower")];
    const dev = await stage.addWorker("dev", { kind: "codex" });
    const brief = stage.write("brief.md", `Build it. End with\nREPORT: ${stage.dir}/dev.md\n`);
    const plan = stage.write("plan.json", { assignments: { developer: "dev" } });
    const common = stage.write("common.md", "Be brief\n");
    const flags = [
      "--assignments",
      plan,
      "--common",
      common,
      "--brief",
      `developer=${brief}`,
      "--task",
      "#7",
    ];
    expect(await stage.run("teamlead.sh", ["apply", ...flags])).toMatchObject({ exit: 0 });
    await dispatch.ok("assign --kind codex --role implementer --name job --message Fix");
    await tower.ok("init --kind codex");
    await tower.ok(
      "start --name web --objective Build --deliverable Code --verification Tests --scope src --role impl",
    );
    const team = await spawnTeam(stage, { api: {} });
    await board.shows(/api +team /, /job +dispatch /, /dev +teamlead .*working .*#7/, /t1-web +tower /);

    await dev.report("All built");
    await board.type("jK");
    await board.shows("job serves the dispatch workflow");
    await board.type("j");
    await board.shows(/› dev .* ready/, "All built");

    const all = (await stage.run(TEAM, ["board", "--all", "--json"])).json.workers;
    expect(all.map(({ worker, workflow, report }) => [worker, workflow, report])).toEqual([
      ["api", "team", null],
      ["job", "dispatch", null],
      ["dev", "teamlead", "ready"],
      ["t1-web", "tower", null],
    ]);
    expect((await team.run("board", "--json")).json.workers).toMatchObject([
      { worker: "api", team: "demo", run: team.dir, state: "working", queued: 0, headroom_pct: null },
    ]);
    expect((await team.run("board")).stdout).toMatch(
      /^Team demo · star\nWORKER .*\napi +claude .*working.*\n$/,
    );
    expect((await team.run("board", "--all", "--json")).json.error.code).toBe("usage_error");

    await stage.call("pane.close", { pane_id: dev.pane });
    await stage.run(TEAM, ["kill", team.dir]);
    await board.shows(/dev .*gone/, /^(?!.* api )/s);
  },
  HOLDING,
);

scene(
  "a turn that began before anyone looked is timed from its prompt",
  async (stage) => {
    await enveloped(stage, "herd-dispatch").ok(
      "assign --kind codex --role implementer --name job --message Fix",
    );
    const assigned = Date.now();
    // The printed time is in whole seconds.
    await eventually(() => Date.now() - assigned > 1000);
    const [job] = (await stage.run(TEAM, ["board", "--all", "--json"])).json.workers;
    expect(job.state).toBe("working");
    expect(Date.parse(job.state_since)).toBeLessThanOrEqual(assigned);
  },
  HOLDING,
);

scene(
  "the plugin's action opens the board, with a team or without",
  async (stage) => {
    await linkPlugin(stage);
    const invoke = async () => {
      const list = async () => (await stage.call("pane.list")).panes.map(({ pane_id }) => pane_id);
      const before = await list();
      await stage.call("plugin.action.invoke", { plugin_id: "drover", action_id: "open-board" });
      return new BoardPane(
        stage,
        await eventually(async () => (await list()).find((id) => !before.includes(id))),
      );
    };
    await (await invoke()).shows("All workers", "No workers");
    expect((await stage.run(TEAM, ["board", "--json"])).json.error.code).toBe("no_run");
    await spawnTeam(stage, { api: {} });
    await (await invoke()).shows("Team demo", "› api");
  },
  HOLDING,
);
