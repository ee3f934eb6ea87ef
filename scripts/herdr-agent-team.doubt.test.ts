import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { scene } from "../fixtures/harness/scene.ts";
import { SEAL, spawnTeam, TEAM, TeamRun } from "../fixtures/team/team.ts";

const replying = { agents: { turn: "reply" } };

scene(
  "a queued message that ends unconfirmed wakes the god once, with the command that resends it",
  async (stage) => {
    const team = await spawnTeam(stage, { dev: {} });
    const dev = await team.worker("dev");
    await dev.event("finish");
    await dev.until("idle");
    await dev.draft("half a thought");
    expect((await team.run("msg", "dev", "Use v2")).stdout).toStartWith("dev: queued");
    await dev.set({ swallowEnters: 3 });
    await dev.draft("");
    const { exit, json } = await team.wait("attention");
    expect([exit, json.verdict, json.reason]).toEqual([2, "interrupted", "message_unconfirmed"]);
    const finding = json.triage.find(({ code }) => code === "message_unconfirmed");
    expect(finding.message).toEndWith("Use v2");
    expect((await team.wait("attention", "0")).json.verdict).toBe("timeout");

    await dev.draft("");
    const resend = () => stage.run("/bin/sh", ["-c", finding.next.split("never arrived: ")[1]]);
    for (const _ of [1, 2]) expect((await resend()).stdout).toBe("dev: delivered\n");
    expect(dev.prompts().slice(1)).toEqual(["Use v2"]);
    expect((await team.run("msg", "dev", "--resend", "--id", "other")).stderr).toContain("no_such_message");
  },
  replying,
);

scene(
  "the god's inbox prints a message that it may have missed, and a person's, also as JSON",
  async (stage) => {
    const god = await stage.addWorker("boss", { swallowEnters: 3 });
    const team = await spawnTeam(stage, { dev: {} }, { god: { target: "boss" } });
    const { pane } = await team.worker("dev");
    expect((await team.runWith({ pane }, "msg", "god", "Phase one")).stdout).toBe("god: unconfirmed\n");
    await god.draft("a person's words");
    await team.run("msg", "god", "From a person");
    const inbox = async () => (await team.runWith({ pane: god.pane }, "inbox", "--json")).json;
    expect(await inbox()).toMatchObject([
      { worker: "dev", messages: ["Phase one"] },
      { worker: null, messages: ["From a person"] },
    ]);
    expect(await inbox()).toMatchObject([{ worker: "dev", messages: [] }]);
  },
  replying,
);

scene(
  "a worker owes no report until it has a task, and a peer's reading leaves a report unread",
  async (stage) => {
    const team = new TeamRun(
      stage,
      (await stage.run(TEAM, ["spawn", "--agents", "claude,codex", "--json"])).json.run,
    );
    const [one, two] = await team.workers("claude-1", "codex-2");
    expect((await team.wait("any-report")).json).toMatchObject({ reason: "no_task", owing: [], triage: [] });
    expect((await team.run("status")).stdout).toMatch(/^claude-1 .* no task /m);
    expect((await team.run("inbox")).stdout).not.toContain("STOPPED");

    await team.run("msg", "claude-1", "--new-task", "Count the rows");
    await one.event("finish", 2);
    await one.until("idle");
    expect((await team.run("inbox", "--json")).json.map((row) => row.stopped_not_done)).toEqual([
      true,
      false,
    ]);
    stage.write(team.path("inbox/claude-1.md"), `Twelve\n${SEAL}\n`);
    expect((await team.runWith({ pane: two.pane }, "report", "claude-1")).exit).toBe(0);
    expect((await team.wait("all-reports")).json).toMatchObject({
      verdict: "reached",
      unread: [{ worker: "claude-1" }],
    });
  },
  { ...replying, timeScale: 0.3 },
);

scene(
  "a held brief that ends unconfirmed can be resent in the same way",
  async (stage) => {
    const team = await spawnTeam(stage, { dev: {} });
    const dev = await team.worker("dev");
    await dev.answer();
    const { triage } = (await team.wait("any-report")).json;
    const { next } = triage.find(({ code }) => code === "message_unconfirmed");
    await dev.draft("");
    expect((await stage.run("/bin/sh", ["-c", next.split("never arrived: ")[1]])).exit).toBe(0);
    expect([(await team.wait("any-report")).exit, dev.prompts().length]).toEqual([0, 1]);
  },
  { agents: { startDialog: "trust", swallowEnters: 3 } },
);

scene("a message in the run's folder stays there while the ledger cannot take it", async (stage) => {
  const team = await spawnTeam(stage, { dev: {} });
  stage.write(team.path("inbox/1.msg"), { from: "dev", to: "god", text: "Phase one", key: "k" });
  using ledger = new Database(stage.ledgerPath);
  ledger.run("CREATE TRIGGER full BEFORE INSERT ON messages BEGIN SELECT RAISE(ABORT, 'disk is full'); END");
  expect((await team.run("inbox")).stderr).toContain("state_error");
  ledger.run("DROP TRIGGER full");
  expect((await team.run("inbox")).stdout).toContain("message from dev: Phase one");
});
