import { expect } from "bun:test";
import { writeFileSync } from "node:fs";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { SEAL, spawnTeam, TEAM } from "../fixtures/team/team.ts";
import { HIRE, Round, WORKING } from "../fixtures/work/round.ts";
import { Ledger } from "../lib/ledger/ledger.ts";

const HOLDING = { agents: { turn: "hold" } };
const start = (name) =>
  `start --name ${name} --objective Build --deliverable Code --verification Tests --scope ${name}`;

/** Starts a wait, and returns once that has looked at the worker. Only a look stores a worker's state. */
async function waitingOn(stage, name, wait) {
  const ledger = new Ledger(stage.ledgerPath);
  ledger.run("UPDATE workers SET state = NULL WHERE name = ?", name);
  const result = wait();
  await eventually(() => ledger.get("SELECT state FROM workers WHERE name = ?", name).state);
  return { result };
}

scene(
  "a running watch returns a job that was assigned after it began",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-dispatch");
    await ok("assign --kind claude --name first --message Go");
    const { result } = await waitingOn(stage, "first", () => ok("watch --timeout 60s"));
    await ok("assign --kind claude --name later --message Go");
    await (await stage.worker("later")).report();
    expect(await result).toMatchObject({ changed: ["later"], timed_out: false });
  },
  HOLDING,
);

scene(
  "a running wait returns a workstream that was started later, and leaves a dropped one dropped",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-tower");
    await ok("init --kind claude");
    await Promise.all([ok(start("slow")), ok(start("doomed"))]);
    const { result } = await waitingOn(stage, "t1-doomed", () => ok("wait --timeout 60s"));
    const doomed = await stage.worker("t1-doomed");
    await ok("drop --name doomed --reason Unwanted");
    // Even a sealed answer from the dropped owner revives nothing.
    await doomed.work();
    const { path: report, seal } = (await doomed.assignment(1)).report;
    stage.write(report, `Done anyway.\n${seal}\n`);
    await doomed.finish();
    await ok(start("later"));
    await (await stage.worker("t1-later")).report();
    const { changed, workstreams } = await result;
    expect([changed, workstreams.map(({ name }) => name)]).toEqual([["later"], ["slow", "later"]]);
    const attempt = new Ledger(stage.ledgerPath).get("SELECT state FROM attempts WHERE report = ?", report);
    expect(attempt.state).toBe("abandoned");
    expect((await ok("result --name doomed")).state).toBe("dropped");
  },
  HOLDING,
);

scene(
  "the driver, the gate and the board agree that a half rewritten report is not whole",
  async (stage) => {
    const round = await Round.open(stage);
    const verified = await round.reach("verified", await round.start());
    const { report, text, agent } = verified.json.seats[0];
    // An accepted report is frozen, and then its file no longer counts.
    new Ledger(stage.ledgerPath).run("DELETE FROM gate_accepted");
    const opinions = async () => {
      const gate = await stage.run("teamlead.sh", ["gate", "--branch", verified.json.branch]);
      const { workers } = (await stage.run(TEAM, ["board", "--all", "--json"])).json;
      return {
        driver: (await round.task("status")).json.state === "verified",
        gate: gate.json.conditions.find(({ name }) => name === "reviewer").state === "met",
        board: workers.find(({ worker }) => worker === agent).report === "ready",
      };
    };
    stage.write(report, text.slice(0, text.lastIndexOf("REPORT: ")));
    expect(await opinions()).toEqual({ driver: false, gate: false, board: false });
    stage.write(report, text);
    expect(await opinions()).toEqual({ driver: true, gate: true, board: true });
  },
  WORKING,
);

scene("a team and its board agree that a half rewritten report is not whole", async (stage) => {
  const team = await spawnTeam(stage, { dev: {} });
  await team.wait("report:dev");
  const dev = await team.worker("dev");
  await dev.until("idle");
  await dev.work();
  const opinions = async () => [
    (await team.status()).workers[0].report,
    (await team.run("board", "--json")).json.workers[0].report,
    (await team.wait("report:dev", "0.1")).json.verdict,
  ];
  stage.write(team.path("inbox/dev.md"), "On second thoughts");
  expect(await opinions()).toEqual(["partial", "partial", "timeout"]);
  stage.write(team.path("inbox/dev.md"), `On second thoughts, no.\n${SEAL}\n`);
  expect(await opinions()).toEqual(["unread", "unread", "reached"]);
});

scene(
  "a wait keeps to its timeout with 5,000 messages queued",
  async (stage) => {
    const team = await spawnTeam(stage, { dev: {} });
    const dev = await team.worker("dev");
    new Ledger(stage.ledgerPath).run(
      `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
       INSERT INTO messages (worker_id, key, line, sender, mid_turn, state, at)
       SELECT worker_id, 'id:' || i, 'Note ' || i, 'god', 1, 'queued', 0 FROM n, team_members`,
    );
    // A sandboxed worker leaves its messages as files.
    for (let at = 0; at < 5000; at++) {
      const note = { from: "dev", to: "god", text: `News ${at}`, key: `id:${at}` };
      writeFileSync(team.path(`inbox/${10_000 + at}.msg`), JSON.stringify(note));
    }
    const { verdict, messages } = (await team.wait("attention", "5")).json;
    expect([verdict, messages[0].text]).toEqual(["timeout", "News 0"]);
    // Sending them all would outlast the scene. What was sent is in order, and the rest is still queued.
    const sent = dev.prompts().slice(1);
    expect(sent.length).toBeGreaterThan(0);
    expect(sent).toEqual(sent.map((_, at) => `Note ${at + 1}`));
    expect((await team.status()).workers[0].queued).toBeGreaterThan(4000);
  },
  { agents: { turn: "reply", turnMs: 20 }, timeoutMs: 60_000 },
);

scene(
  "task status in a person's pane shows what the lead would see, and changes nothing",
  async (stage) => {
    const round = await Round.open(stage);
    const { agent } = (await round.task("start", round.taskFile(), ...HIRE)).json.seats[0];
    const developer = await stage.worker(agent);
    await developer.dialog();
    const ledger = new Ledger(stage.ledgerPath);
    const tables = ledger.all("SELECT name FROM sqlite_schema WHERE type = 'table'");
    const everything = () => [
      developer.input(),
      tables.map(({ name }) => ledger.all(`SELECT * FROM ${name}`)),
    ];
    const before = everything();
    const seen = (await stage.run("teamlead.sh", ["task", "status"], { pane: await stage.addPane() })).json;
    expect(everything()).toEqual(before);
    expect(seen).toMatchObject({ state: "blocked", lead: stage.lead.pane_id });
    expect(seen.tasks[0].seats[0].dialog).toContain("Yes");
    expect(seen.tasks[0].seats).toEqual((await round.task("status")).json.tasks[0].seats);
  },
  { ...WORKING, ...HOLDING },
);
