import { expect } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { byName, conversations, recover } from "../fixtures/round/restart.ts";
import { apply, briefFlags, errorOf, reportPath } from "../fixtures/round/round.ts";
import { HIRE, Round, WORKING } from "../fixtures/work/round.ts";

const HOLDING = { agents: { turn: "hold", reportsSession: true } };
/** Herdr without the integration that tells it a conversation's id. */
const BLIND = { agents: { turn: "hold" } };

const waitFor = (stage, name, role, options) =>
  stage.run("wait-report.sh", [name, reportPath(stage, role)], options);

async function briefed(stage, options = {}) {
  const ann = await stage.addWorker("ann", options);
  expect(await apply(stage, { developer: "ann" })).toMatchObject({ exit: 0 });
  return ann;
}

/** Unlike inline assignments, a plan's file adopts nobody. */
function applyPlan(stage) {
  const plan = stage.write("plan.json", { assignments: { developer: "ann" } });
  return stage.run("teamlead.sh", ["apply", "--assignments", plan, ...briefFlags(stage, ["developer"], 2)]);
}

scene(
  "a name that Herdr drops after a clear still finds its worker, and is restored",
  async (stage) => {
    const ann = await stage.addWorker("ann", { history: "An earlier task" });
    await stage.run("teamlead.sh", ["adopt", "ann"]);
    await conversations(stage);
    await ann.clear();
    await eventually(async () => !(await ann.info()).name);
    expect(await apply(stage, { developer: "ann" })).toMatchObject({ exit: 0 });
    expect((await ann.info()).name).toBe("ann");
    await ann.report();
    expect(await waitFor(stage, "ann", "developer")).toMatchObject({ exit: 0 });
    expect([ann.prompts().length, stage.agents.launches().length]).toEqual([1, 1]);
  },
  HOLDING,
);

scene(
  "a name that Herdr drops at the start deadline, in mid-turn, still finds its worker, and is restored",
  async (stage) => {
    const { pane_id } = await stage.addPane();
    const launch = { pane_id, name: "ann", kind: "claude", args: ["A long task"], timeout_ms: 20_000 };
    await eventually(() => stage.call("agent.start", launch));
    const ann = await stage.worker("ann");
    await ann.until("working");
    expect(await stage.run("teamlead.sh", ["adopt", "ann"])).toMatchObject({ exit: 0 });
    await eventually(async () => !(await ann.info()).name, "Herdr to drop the name");
    expect(errorOf(await applyPlan(stage)).error).toBe("agent_busy");
    expect((await ann.info()).name).toBe("ann");
    expect(byName(await recover(stage)).ann).toMatchObject({ state: "running" });
    expect([ann.input(), stage.agents.launches().length]).toEqual(["", 1]);
  },
  BLIND,
);

scene(
  "a name that a restart drops comes back to the agent with the same conversation, and nothing is started",
  async (stage) => {
    const ann = await briefed(stage);
    await conversations(stage);
    await stage.server.restart();
    await eventually(() => stage.agents.launches().length === 2, "Herdr to resume the agent");
    const back = await stage.worker(ann.pane);
    expect(errorOf(await applyPlan(stage)).next).toContain("task recover");
    expect(byName(await recover(stage)).ann).toMatchObject({ state: "rebound", reminded: true });
    expect((await back.info()).name).toBe("ann");
    await back.report();
    expect(await waitFor(stage, "ann", "developer")).toMatchObject({ exit: 0 });
    expect([back.prompts().length, stage.agents.launches().length]).toEqual([1, 2]);
  },
  { ...HOLDING, resumeAgents: true },
);

scene(
  "an agent that is back without its flags and in the wrong directory gets no prompt until it is ended",
  async (stage) => {
    const args = ["--permission-mode", "plan"];
    const ann = await briefed(stage, { args });
    const ids = await conversations(stage);
    await stage.server.restart();
    await stage.call("pane.send_input", { pane_id: ann.pane, text: "cd", keys: ["enter"] });
    const unfit = await stage.addWorker("ann", { pane: ann.pane, args: ["--resume", ids.ann] });

    for (const result of [await applyPlan(stage), await apply(stage, { developer: "ann" })])
      expect(errorOf(result)).toMatchObject({
        error: "worker_replaced",
        next: expect.stringContaining("task recover"),
      });
    const refused = await recover(stage, ["--yes"]);
    expect(refused).toMatchObject({ exit: 3, json: { state: "needs_person" } });
    expect(byName(refused).ann.noticed).toEqual([
      "it is running without its launch flags",
      `it is in "${stage.home}", not in "${stage.repo.path}"`,
    ]);
    expect([unfit.input(), unfit.isAlive()]).toEqual(["", true]);

    await unfit.exit();
    expect(byName(await recover(stage)).ann).toMatchObject({ state: "restarted", left_pane: ann.pane });
    expect((await stage.worker("ann")).launch).toMatchObject({
      argv: ["--resume", ids.ann, ...args],
      cwd: stage.repo.path,
    });
  },
  HOLDING,
);

scene(
  "a recorded pane id that is now someone else's is neither typed into nor closed",
  async (stage) => {
    const round = await Round.open(stage);
    const [{ agent }] = (await round.task("start", round.taskFile(), ...HIRE)).json.seats;
    const ids = stage.agents
      .launches()
      .map(({ pane }) => pane)
      .sort();
    for (const pane_id of ids) await stage.call("pane.close", { pane_id });
    await stage.server.restart();
    const cwd = (await stage.addRepo("other")).path;
    const panes = [];
    for (const _ of ids) panes.push((await stage.addPane({ cwd })).pane_id);
    expect(panes).toEqual(ids);
    const strangers = await Promise.all(panes.map((pane) => stage.addWorker(null, { pane })));

    expect((await round.task("wait")).json.state).toBe("gone");
    expect(await recover(stage, ["--yes"])).toMatchObject({ exit: 0 });
    expect((await stage.worker(agent)).prompts()).toHaveLength(1);
    expect((await round.task("abandon")).json.state).toBe("abandoned");
    for (const stranger of strangers)
      expect([stranger.input(), stranger.isAlive(), (await stranger.info()).name]).toEqual([
        "",
        true,
        undefined,
      ]);
  },
  { ...WORKING, ...BLIND },
);

scene(
  "with no conversation id, a matching agent is taken only with --yes, and a shell's typed line never runs",
  async (stage) => {
    const [ann, bo] = await Promise.all([stage.addWorker("ann"), stage.addWorker("bo")]);
    await apply(stage, { developer: "ann", tester: "bo" });
    await stage.server.restart();
    await stage.call("pane.send_input", { pane_id: bo.pane, text: "echo half" });
    const match = await stage.addWorker(null, { pane: ann.pane });
    const typed = await stage.screen(bo.pane);

    const asked = await recover(stage);
    expect(asked).toMatchObject({ exit: 3, json: { next: expect.stringMatching(/recover --yes$/) } });
    expect(byName(asked).ann).toMatchObject({ state: "lost", error: { code: "needs_confirmation" } });
    expect(match.input()).toBe("");
    expect(byName(await recover(stage, ["--yes"])).ann).toMatchObject({ state: "rebound", reminded: true });

    const restarted = await stage.worker("bo");
    await restarted.until("working");
    await restarted.exit();
    const own = restarted.pane;
    await eventually(async () => (await stage.screen(own)).trimEnd().endsWith("$"), "the shell's prompt");
    await stage.call("pane.send_input", { pane_id: own, text: "echo half" });
    await eventually(async () => (await stage.screen(own)).includes("echo half"));
    expect(byName(await recover(stage, ["--yes"])).bo).toMatchObject({ state: "restarted", left_pane: own });
    expect((await stage.screen(own)).trimEnd().split("\n").at(-1)).toContain("echo half");
    expect([await stage.screen(bo.pane), match.prompts().length]).toEqual([typed, 1]);
  },
  BLIND,
);

scene(
  "a pane that is moved to another workspace is followed, in a wait and in the next brief",
  async (stage) => {
    const ann = await briefed(stage);
    const move = async (pane_id, destination) =>
      (await stage.call("pane.move", { pane_id, destination })).move_result.pane.pane_id;
    const waiting = waitFor(stage, "ann", "developer");
    const first = await move(ann.pane, { type: "new_tab", workspace_id: stage.lead.workspace_id });
    await ann.dialog();
    expect(await waiting).toMatchObject({ exit: 3, json: { pane_id: first } });
    await ann.answer();
    await ann.report();
    const second = await move(first, { type: "new_workspace" });
    expect(await applyPlan(stage)).toMatchObject({ exit: 0 });
    expect(byName(await recover(stage)).ann).toMatchObject({ state: "running", pane_id: second });
    expect(ann.prompts()).toHaveLength(2);
  },
  BLIND,
);

scene(
  "a lead that is back in another pane must take the team over",
  async (stage) => {
    await briefed(stage);
    await conversations(stage);
    await stage.server.restart();
    const elsewhere = { pane: await stage.addPane() };
    const refused = await recover(stage, [], elsewhere);
    expect(refused).toMatchObject({ exit: 1, json: { state: "refused", error: "serves_another" } });
    const line = refused.json.next.replace(/^.*?: /, "");
    expect(byName(await stage.run("sh", ["-c", line], elsewhere)).ann).toMatchObject({ state: "restarted" });
    await (await stage.worker("ann")).report();
    expect(await waitFor(stage, "ann", "developer", elsewhere)).toMatchObject({ exit: 0 });
    expect(await recover(stage, [], { pane: null })).toMatchObject({ exit: 1, json: { state: "refused" } });
  },
  HOLDING,
);

scene(
  "a lead with no context sees that two of three workers have reported, and dispatching again does nothing",
  async (stage) => {
    const seats = { developer: "ann", reviewer: "bo", tester: "cy" };
    const team = await Promise.all(Object.values(seats).map((name) => stage.addWorker(name)));
    await apply(stage, seats);
    await Promise.all(team.slice(0, 2).map((worker) => worker.report()));
    const typed = team.map((worker) => worker.input());
    const { assignments } = (await stage.run("teamlead.sh", ["state"])).json;
    expect(assignments.toSorted((a, b) => a.agent.localeCompare(b.agent))).toMatchObject(
      Object.entries(seats).map(([role, agent]) => ({
        role,
        agent,
        report: reportPath(stage, role),
        reported: agent !== "cy",
      })),
    );
    expect(await apply(stage, seats)).toMatchObject({ exit: 0 });
    expect(team.map((worker) => worker.input())).toEqual(typed);
  },
  BLIND,
);

scene(
  "a launch makes the reports and git folders writable, or fails with the remedy and starts nothing",
  async (stage) => {
    const round = await Round.open(stage);
    const start = (WORKTREE_ROOT) =>
      stage.run("teamlead.sh", ["task", "start", round.taskFile(), ...HIRE], { env: { WORKTREE_ROOT } });
    const refused = await start(join(stage.write("a-file", ""), "trees"));
    expect(refused.json).toMatchObject({ error: "not_writable", next: expect.stringContaining("writable") });
    expect([stage.agents.launches(), (await stage.call("pane.list")).panes.length]).toEqual([[], 1]);

    const root = join(stage.dir, "trees");
    mkdirSync(root);
    const { json } = await start(root);
    const folders = [root, join(stage.repo.path, ".git")];
    expect((await (await stage.worker(json.seats[0].agent)).assignment()).report.path).toStartWith(root);
    expect((await stage.worker("codex")).launch.argv).toContain(
      `sandbox_workspace_write.writable_roots=${JSON.stringify(folders)}`,
    );
    const [, settings] = (await stage.worker("claude")).launch.argv;
    expect(JSON.parse(settings).permissions.additionalDirectories).toEqual(folders);
  },
  { ...WORKING, ...BLIND },
);
