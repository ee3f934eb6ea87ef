import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { Backlog } from "../fixtures/work/backlog.ts";
import { HIRE, WORK, WORKING } from "../fixtures/work/round.ts";

const QUICK = { ...WORKING, timeScale: 0.2 };
const holders = (backlog, role = "developer") => backlog.agentsIn(role).join(" ");

scene(
  "a stalled, a failed and a crashed worker each get one more try, and the lead hears of none",
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    stage.script({ name: "claude" }, { turns: [{ turn: "reply" }] });
    stage.script({ name: "codex" }, { turns: [{ turn: "error", error: "529" }] });
    stage.script({ name: "claude-2" }, { turns: [{ turn: "hold" }] });
    const running = backlog.runAll(
      ...backlog.files({ "a.sh": {}, "b.sh": {}, "c.sh": { slips: ["alone", "unpushed"] } }),
      ...HIRE,
    );
    const doomed = await stage.worker("claude-2");
    await eventually(() => doomed.prompts().length);
    stage.script({ name: "claude-2" }, { turns: [] });
    await doomed.crash();
    const done = await running;
    expect([done.exit, done.json.needs], done.stdout).toEqual([0, undefined]);
    expect(backlog.seats().filter(({ role }) => role === "developer")).toHaveLength(6);
    expect(stage.agents.launches()).toHaveLength(4);
    expect(await backlog.violations()).toEqual([]);
  },
  QUICK,
);

scene(
  "a second failure parks the task and frees its worker, and a dialog holds only its own",
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    stage.script({ name: "claude" }, { turns: [{ turn: "error" }, { turn: "error" }] });
    stage.script({ name: "claude-2" }, { turns: [{ turn: "hold" }] });
    const running = backlog.runAll(...backlog.files({ "a.sh": {}, "b.sh": {}, "c.sh": {} }), ...HIRE);
    const asker = await stage.worker("claude-2");
    await eventually(() => asker.prompts().length);
    await asker.dialog();
    let result = await running;
    while (result.exit === 3 && (await backlog.landed()).length === 0) result = await backlog.runAll();
    result = await backlog.runAll();
    expect(result.json.needs.map(({ state }) => state).sort(), result.stdout).toEqual(["blocked", "failed"]);
    expect([holders(backlog, "reviewer"), holders(backlog, "tester")]).toEqual(["claude", "claude"]);
    expect(asker.events("answer")).toEqual([]);

    await asker.answer();
    await asker.set({ turn: WORK });
    await asker.finish();
    await backlog.run(result.json.needs.find(({ state }) => state === "failed").next);
    expect((await backlog.runAll()).exit).toBe(0);
    expect(await backlog.violations()).toEqual([]);
  },
  QUICK,
);

scene(
  "a worker that never comes to rest is timed out and its work handed on, once, and never to the last judge",
  async (stage) => {
    const backlog = await Backlog.checked(stage, "--seat-timeout", "2s");
    stage.script({}, { turns: [{ turn: "hold" }] });
    const running = backlog.runAll(...backlog.files({ "a.sh": {} }), ...HIRE);
    const [{ path }] = await eventually(() => backlog.seats().length && backlog.seats());
    const worktree = /^- Worktree: `(.*)`/m.exec(await Bun.file(path).text())[1];
    stage.write(`${worktree}/half.txt`, "Begun\n");
    const parked = await running;
    expect([parked.exit, parked.json.needs[0].state]).toEqual([3, "timed_out"]);
    expect(new Set(backlog.agentsIn("developer")).size).toBe(2);
    expect(await backlog.lastBrief("developer")).toContain("?? half.txt");
    expect(await stage.repo.git("show", "refs/drover/add-a-sh/1:half.txt")).toBe("Begun");

    const [, second] = backlog.agentsIn("developer");
    const again = await backlog.task("next", "--hand-on", "developer");
    expect(again.json.handed_on[0]).toMatchObject({ from: second, to: backlog.agentsIn("developer")[0] });
  },
  QUICK,
);

scene(
  "a spent worker's seat is handed on, and a reserve keeps an account for the person",
  async (stage) => {
    const backlog = await Backlog.checked(stage, "--reserve-quota", "25%");
    stage.script({ kind: "claude" }, { usage: { session: 1, week: 1 }, turns: [{ endsInLimit: true }] });
    stage.script({ kind: "grok" }, { usage: { week: 80 } });
    for (const [name, kind] of Object.entries({ ann: "claude", bob: "codex", cyd: "codex", dan: "grok" }))
      await stage.addWorker(name, { kind });
    await stage.run("teamlead.sh", ["adopt", "ann", "bob", "cyd", "dan"]);
    await stage.run("teamlead.sh", ["measure"]);
    const done = await backlog.runAll(...backlog.files({ "a.sh": { slips: ["alone", "half"] } }));
    expect(done.exit, done.stdout).toBe(0);
    const prompts = await Promise.all(
      ["ann", "bob", "cyd", "dan"].map(async (name) => (await stage.worker(name)).prompts().length),
    );
    expect(prompts).toEqual([1, 1, 2, 0]);
  },
  WORKING,
);

scene(
  "a slow setup that fails parks its task after one run, and takes no worker",
  async (stage) => {
    const setup = 'case $PWD in *a-sh) echo run >> "$HOME/setups"; sleep 2; exit 1;; esac';
    const backlog = await Backlog.checked(stage, "--setup", setup);
    const ann = await stage.addWorker("ann");
    await stage.run("teamlead.sh", ["adopt", "ann"]);
    const parked = await backlog.runAll(
      ...backlog.files({ "a.sh": {}, "b.sh": {} }),
      "--hire",
      "claude,codex",
    );
    expect(parked.json.needs).toMatchObject([
      { state: "undelivered", seats: [{ error: { code: "setup_failed" } }] },
    ]);
    expect(await Bun.file(`${stage.home}/setups`).text()).toBe("run\n");
    await backlog.task("wait", "add-b-sh");
    expect(await backlog.landed()).toEqual(["b.sh"]);

    // An adopted worker with no brief is still no lead.
    const own = await stage.run("teamlead.sh", ["task", "amend", "add-a-sh", "--note", "Skip it"], {
      pane: ann.pane,
    });
    expect(own.json.error).toBe("worker_cannot_dispatch");
  },
  WORKING,
);

scene(
  "a spent developer is waited for when only the last judge is left",
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    stage.script({ kind: "claude" }, { turns: [{ endsInLimit: true }] });
    const files = backlog.files({ "a.sh": { slips: ["alone", "half"] } });
    await backlog.task("run", ...files, "--hire", "claude,codex", "--timeout", "0");
    const developer = await stage.worker("claude");
    await developer.event("limit");
    const waiting = await backlog.task("run", "--timeout", "2");
    expect([waiting.exit, waiting.json.tasks["add-a-sh"]]).toEqual([
      4,
      expect.stringContaining("spent quota"),
    ]);

    using ledger = new Database(stage.ledgerPath);
    ledger.run("UPDATE driver_seats SET resets_at = resets_at - 25 * 3600 * 1000");
    expect((await backlog.runAll()).exit).toBe(0);
    expect([holders(backlog), holders(backlog, "tester")]).toEqual(["claude claude", "codex"]);
  },
  WORKING,
);

scene(
  "two runs at once, and a Herdr restart under them, double no brief",
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    stage.script({}, { turn: "hold" });
    const args = [...backlog.files({ "a.sh": {}, "b.sh": {}, "c.sh": {}, "d.sh": {} }), ...HIRE];
    const twice = () => Promise.all([backlog.runAll(...args), backlog.runAll(...args)]);
    const first = twice();
    await eventually(() => backlog.seats().length === 3);
    stage.script({}, { turn: WORK });
    await stage.server.restart();
    // Each goes on or ends, by whether it calls Herdr while that is down.
    for (const { json, stdout } of await first)
      expect(json.error ?? json.state, stdout).toMatch(/^finished$|^herdr_/);
    for (const { exit, stdout } of await twice()) expect(exit, stdout).toBe(0);
    expect([backlog.seats().length, stage.agents.launches().length]).toEqual([12, 6]);
    expect(await backlog.violations()).toEqual([]);
  },
  WORKING,
);
