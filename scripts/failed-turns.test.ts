import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { scene } from "../fixtures/harness/scene.ts";
import { apply, reportPath } from "../fixtures/round/round.ts";
import { spawnTeam } from "../fixtures/team/team.ts";
import { Round, WORK, WORKING } from "../fixtures/work/round.ts";

scene("a job whose turn ends in its CLI's error has failed, with a remedy that fits", async (stage) => {
  const { ok, unmet } = enveloped(stage, "herd-dispatch");
  const cases = [
    ["signed-out", "claude", { error: "401" }, "sign_in"],
    ["overloaded", "codex", { error: "529", journal: "none" }, "retry"],
    ["cut", "codex", { error: "cut" }, "retry"],
    // No pattern for the screen fits these words, so only the journal knows.
    ["odd", "claude", { error: "The moon is in the way" }, "hand_on"],
  ];
  for (const [name, , settings] of cases)
    stage.script({ name }, { turns: [{ turn: "error", error: settings.error }], ...settings });
  const jobs = await Promise.all(
    cases.map(([name, kind]) => unmet(`handoff --kind ${kind} --name ${name} --message Go`)),
  );
  expect(jobs).toMatchObject(
    cases.map(([, , , remedy]) => ({ outcome: "failed", error: { code: "turn_failed", remedy } })),
  );
  expect(jobs.map(({ error }) => /sign|go on|another worker/.exec(error.next)[0])).toEqual([
    "sign",
    "go on",
    "go on",
    "another worker",
  ]);
  expect(jobs[3].result_excerpt).toBe("The moon is in the way");
  expect((await ok("send --name cut --wait --message", "Go on")).outcome).toBe("complete");
});

scene(
  "a workstream whose turn failed needs the tower, and cannot be accepted",
  async (stage) => {
    const { ok, refused } = enveloped(stage, "herd-tower");
    await ok("init --kind claude");
    await ok("start --name api --objective Build --deliverable Code --verification Tests --scope api");
    const error = { code: "turn_failed", next: expect.stringContaining("prompt --name api") };
    expect((await ok("wait")).workstreams).toMatchObject([{ action: "inspect", outcome: "failed", error }]);
    expect((await refused("accept --name api")).code).toBe("no_result");
  },
  { agents: { turn: "error" } },
);

scene(
  "a team's wait gives a failed turn as exit 3, and the worker stays in the team",
  async (stage) => {
    const team = await spawnTeam(stage, { dev: {} });
    expect(await team.wait("report:dev")).toMatchObject({
      exit: 3,
      json: {
        reason: "failed",
        triage: [{ code: "turn_failed", remedy: "retry", message: expect.stringContaining("529") }],
      },
    });
    expect((await team.run("board", "--json")).json.workers).toMatchObject([
      { state: "failed", notes: [expect.stringContaining("529")] },
    ]);
    await (await team.worker("dev")).set({ turn: "hold" });
    expect((await team.run("msg", "dev", "Go on")).exit).toBe(0);
    expect(await team.status()).toMatchObject({ workers: [{ lifecycle: "running" }], triage: [] });
  },
  { agents: { turn: "error" } },
);

scene("wait-report.sh gives a failed turn as exit 1", async (stage) => {
  await stage.addWorker("ann", { turn: "error", error: "401" });
  await apply(stage, { developer: "ann" });
  expect(await stage.run("wait-report.sh", ["ann", reportPath(stage, "developer")])).toMatchObject({
    exit: 1,
    json: { reason: "failed", remedy: "sign_in", message: expect.stringContaining("401") },
  });
});

scene(
  "the driver gives a failed turn as exit 3, and its next command briefs the seat again",
  async (stage) => {
    const round = await Round.open(stage);
    const failed = await round.start();
    expect(failed).toMatchObject({ exit: 3, json: { state: "failed", seats: [{ remedy: "retry" }] } });
    await (await stage.worker(failed.json.seats[0].agent)).set({ turn: WORK });
    expect((await round.run(failed.json.next)).json.state).toBe("built");
  },
  { ...WORKING, agents: { turn: "error" } },
);

scene(
  "a turn is not over while its background agent works",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-dispatch");
    const job = await ok("handoff --kind claude --name dev --message Go");
    expect(job).toMatchObject({ outcome: "settled", result_excerpt: "All done." });
  },
  { agents: { turn: "reply", reply: "All done.", subagentMs: 3000 } },
);

scene(
  "a reply comes whole from the journal, and from the screen where that cannot be used",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-dispatch");
    const long = Array.from({ length: 400 }, (_, at) => `Line number ${at}`).join("\n");
    stage.script({}, { turn: "reply", reply: "Short." });
    stage.script({ name: "whole" }, { reply: long });
    const states = ["whole", "none", "torn", "unknown"];
    for (const journal of states) stage.script({ name: journal }, { journal });
    const [whole, ...others] = await Promise.all(
      states.map((name) => ok(`handoff --kind claude --name ${name} --message Go`)),
    );
    expect([whole.reply_source, readFileSync(whole.reply_file, "utf8")]).toEqual(["journal", `${long}\n`]);
    expect((await ok("result --name whole")).reply_file).toBe(whole.reply_file);
    for (const job of others) expect(job).toMatchObject({ result_excerpt: "Short.", reply_source: "screen" });
    const [used, ...unused] = await Promise.all(
      states.map(async (name) => (await ok(`capture ${name}`)).journal),
    );
    expect(used).toMatchObject({ used: true, state: "ended" });
    expect(unused.map(({ why }) => /no journal|torn|known shape/.exec(why)?.[0])).toEqual([
      "no journal",
      "torn",
      "known shape",
    ]);
  },
);
