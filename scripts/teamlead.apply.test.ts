import { expect } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { apply, briefFlags, errorOf, reportPath, SHARED } from "../fixtures/round/round.ts";

scene("a composed round is cleared, briefed once, labelled, recorded and waited for", async (stage) => {
  const history = "An earlier task";
  const team = await Promise.all([
    stage.addWorker("ann", { history, turn: "hold" }),
    stage.addWorker("bo", { history, turn: "hold", kind: "codex" }),
    stage.addWorker("cy", { history, turn: "hold", kind: "grok" }),
  ]);
  const [ann] = team;
  const old = { usage_prompt: "/status", clear_prompt: "/new" };
  const agents = [{ name: "ann", model_label: "Opus", ...old }, { name: "bo", ...old }, { name: "cy" }];
  stage.write("home/.config/teamlead/config.json", `\ufeff// mine\r\n${JSON.stringify({ agents })}\r\n`);
  const folder = join(stage.dir, "轮次 one");
  const seats = { developer: "ann", reviewer: "bo", tester: "cy" };
  const roles = Object.fromEntries(
    Object.keys(seats).map((role) => [role, { WORKTREE: "/work/tree", REPORT: join(folder, `${role}.md`) }]),
  );
  const values = stage.write("values.json", { shared: SHARED, roles });
  const { common, briefs } = (await stage.run("compose-briefs.sh", ["built-in", values, folder])).json;
  const plan = stage.write(
    "plan.json",
    `\ufeff{"assignments": ${JSON.stringify(seats)}, /* why */ "rationale": [],}`,
  );
  const flags = Object.entries(briefs).flatMap(([role, path]) => ["--brief", `${role}=${path}`]);
  const args = ["apply", "--assignments", plan, "--common", common, ...flags, "--task", "#7"];

  const first = await stage.run("teamlead.sh", args);
  expect(first).toMatchObject({ exit: 0 });
  expect(first.stderr.match(/ignored for ann, bo:/g)).toHaveLength(1);
  const applied = { cleared: true, landed: true, started: true, status: "applied", repeated: false };
  expect(first.json.applied).toMatchObject([
    {
      role: "developer",
      agent: "ann",
      pane_label: "developer #7 · Opus",
      brief: briefs.developer,
      ...applied,
    },
    { role: "reviewer", agent: "bo", pane_label: "reviewer #7", ...applied },
    { role: "tester", agent: "cy", ...applied },
  ]);
  expect((await stage.call("pane.get", { pane_id: ann.pane })).pane.label).toBe("developer #7 · Opus");
  const { prompt, brief } = await ann.assignment();
  expect(prompt).toStartWith("New assignment from the team lead. You are the DEVELOPER.");
  expect(brief).toContain(readFileSync(common, "utf8").trim());
  expect(brief).toEndWith(readFileSync(briefs.developer, "utf8"));

  const typed = team.map((worker) => worker.input());
  const again = await stage.run("teamlead.sh", [...args, "--resend"]);
  expect(again.json.applied).toMatchObject(team.map(() => ({ status: "applied", repeated: true })));
  expect(team.map((worker) => worker.input())).toEqual(typed);
  expect(team.map((worker) => worker.prompts().length)).toEqual([1, 1, 1]);
  expect(typed[1]).not.toContain("/new");

  stage.write(briefs.developer, "Composed again");
  expect((await ann.assignment()).brief).toBe(brief);
  await ann.report();
  const waited = await stage.run("sh", ["-c", first.json.applied[0].next]);
  expect(waited).toMatchObject({ exit: 0, json: { agent: "ann", found: true } });
  const { assignments } = (await stage.run("teamlead.sh", ["state"], { pane: null })).json;
  expect(assignments).toHaveLength(3);
  expect(assignments.find(({ agent }) => agent === "ann")).toMatchObject({
    role: "developer",
    status: "applied",
    branch: "feat/totals",
    attempt: "completed",
  });
});

scene("one busy target refuses the whole round before any key", async (stage) => {
  const [ann, bo] = await Promise.all([stage.addWorker("ann"), stage.addWorker("bo", { kind: "codex" })]);
  const seats = { developer: "ann", tester: "bo" };
  await bo.work();
  const working = await apply(stage, seats);
  expect(working).toMatchObject({ exit: 1, stdout: "" });
  expect(errorOf(working)).toMatchObject({ error: "agent_busy", details: { busy: { bo: "working" } } });
  await bo.dialog();
  const blocked = errorOf(await apply(stage, seats));
  expect(blocked.details).toMatchObject({ busy: { bo: "blocked" }, dialogs: { bo: expect.any(String) } });
  expect(ann.input() + bo.input()).toBe("");
});

scene("a worker that has reported and is finishing its turn is waited for", async (stage) => {
  const ann = await stage.addWorker("ann", { turn: "hold" });
  await apply(stage, { developer: "ann" });
  const report = reportPath(stage, "developer");
  stage.write(report, `Done.\n\nREPORT: ${report}\n`);
  const release = apply(stage, { release: "ann" });
  const attemptsNow = async () => (await stage.run("teamlead.sh", ["state"])).json.assignments;
  await eventually(async () => (await attemptsNow())[0].attempt === "completed");
  await ann.finish();
  expect((await release).json.applied).toMatchObject([{ status: "applied", cleared: true }]);
  expect(ann.prompts()).toHaveLength(2);
});

scene("one role's failure leaves the others dispatched, and each has its way back", async (stage) => {
  const history = "An earlier task";
  const [ann, bo, cy, di] = await Promise.all([
    stage.addWorker("ann"),
    stage.addWorker("bo", { history, ignoresClear: true }),
    stage.addWorker("cy", { draft: "half a thought" }),
    stage.addWorker("di", { swallowEnters: 99 }),
  ]);
  const seats = { developer: "ann", reviewer: "bo", tester: "cy", release: "di" };
  const result = await apply(stage, seats, ["--settle-timeout", "3000", "--start-timeout", "5000"]);
  expect(result.exit).toBe(1);
  expect(result.json.applied).toMatchObject([
    { status: "applied" },
    { status: "not_sent", started: false, error: { code: "clear_unconfirmed" } },
    { status: "not_sent", error: { code: "composer_occupied", composer: "half a thought" } },
    { status: "sent_but_not_started", landed: false, started: false, pane_label: null },
  ]);
  expect(errorOf(result).message).toContain("the screen did not change");
  expect([ann, bo, cy, di].map((worker) => worker.prompts().length)).toEqual([1, 0, 0, 0]);
  expect(cy.input()).toBe("");

  await Promise.all([bo.clear(), di.set({ swallowEnters: 0 })]);
  const byHand = await apply(stage, { reviewer: "bo" }, ["--no-clear"]);
  expect(byHand.json.applied).toMatchObject([{ status: "applied", cleared: false }]);
  expect(await apply(stage, { tester: "cy" }, ["--allow-recovery"])).toMatchObject({ exit: 0 });
  expect(await apply(stage, { release: "di" })).toMatchObject({ exit: 0 });
  for (const worker of [bo, cy, di])
    expect(worker.prompts()).toEqual([expect.stringMatching(/^New assignment/)]);
});

scene(
  "bad input is refused with its remedy, and a dry run calls nothing and writes nothing",
  async (stage) => {
    const ann = await stage.addWorker("ann", { history: "An earlier task" });
    const flags = briefFlags(stage, ["developer", "tester"]);
    const [developer] = flags.filter((flag) => flag.startsWith("developer="));
    const both = '{"developer":"ann","tester":"bo"}';
    const given = (assignments, ...more) => ["apply", "--assignments", assignments, ...flags, ...more];
    const cases = [
      [given(stage.write("torn.json", '{"assignments": {')), 1, "plan_error", "not valid JSON"],
      [given(stage.write("list.json", "[]")), 1, "plan_error", "not a list"],
      [given('{"../x":"ann"}'), 1, "plan_error", "a role is made of"],
      [given('{"developer":"ann","tester":"ann"}'), 1, "usage_error", "ann is given two roles"],
      [given('{"developer":"ann"}'), 1, "usage_error", 'no role "tester"'],
      [
        given('{"developer":"a","tester":"b","release":"c"}'),
        1,
        "usage_error",
        "No --brief is given for release",
      ],
      [
        given('{"developer":"a","tester":"b","x":"c"}', "--brief", "x=/no/such.md"),
        1,
        "brief_error",
        "does not exist",
      ],
      [
        given('{"developer":"a","tester":"b","x":"c"}', "--brief", developer.replace(/^\w+/, "x")),
        1,
        "brief_error",
        "Two briefs",
      ],
      [
        given(both, "--config", stage.write("config.json", { agents: [{}] })),
        1,
        "config_error",
        "agents.0.name",
      ],
      [given(both, "--force"), 2, "usage_error", "--force"],
      [given(both), 1, "unknown_agent", '"bo"'],
      [["adopt"], 2, "usage_error", "Missing <name>"],
    ];
    for (const [args, exit, error, words] of cases) {
      const result = await stage.run("teamlead.sh", args);
      expect(result).toMatchObject({ exit, stdout: "" });
      expect(errorOf(result)).toMatchObject({
        error,
        message: expect.stringContaining(words),
        next: expect.any(String),
      });
    }
    const noServer = { env: { HERDR_SOCKET_PATH: join(stage.dir, "none.sock") } };
    expect(errorOf(await stage.run("teamlead.sh", given(both), noServer)).error).toBe("herdr_absent");
    expect(errorOf(await stage.run("teamlead.sh", given(both), { pane: null })).error).toBe("outside_herdr");

    const config = stage.write("kinds.json", { agents: [{ name: "ann", kind: "claude" }] });
    const dry = await stage.run(
      "teamlead.sh",
      given(both, "--dry-run", "--trace", "--config", config),
      noServer,
    );
    expect(dry).toMatchObject({ exit: 0, stderr: "", json: { dry_run: true, sent: false } });
    const [step] = dry.json.steps;
    expect(step).toMatchObject({
      role: "developer",
      kind: "claude",
      pane_id: "PANE-ID-RESOLVED-AT-RUN-TIME",
    });
    const pasted = step.commands.flatMap(({ argv }) => (argv[0] === "pane.send_input" ? argv[2] : []));
    expect(pasted).toEqual(["/clear", step.prompt]);

    expect((await stage.run("teamlead.sh", ["state"])).json).toMatchObject({
      snapshots: [],
      assignments: [],
    });
    expect(readdirSync(join(stage.dir, "briefs"))).toHaveLength(3);
    expect(existsSync(dirname(stage.ledgerPath))).toBe(false);
    expect(ann.input()).toBe("");
  },
);

scene("--trace shows Herdr's calls, masked and capped, and --state names the ledger", async (stage) => {
  const token = `ghp_${"a1B2".repeat(8)}`;
  await stage.addWorker("ann", { history: `Use ${token} ${"and so on ".repeat(150)}` });
  const state = join(stage.dir, "other", "ledger.db");
  const result = await apply(stage, { developer: "ann" }, ["--trace", "--state", state]);
  expect(result.json.applied[0].next).toEndWith(`--state ${state}`);
  expect(result.stderr).toMatch(/^herdr> .*pane\.send_keys/m);
  expect(result.stderr).toMatch(/\[truncated \d+ bytes\]$/m);
  expect(result.stderr).toContain("[redacted]");
  expect(result.stderr).not.toContain(token);
  expect((await stage.run("teamlead.sh", ["--state", state, "state"])).json.assignments).toHaveLength(1);
  expect((await stage.run("teamlead.sh", ["state"])).json.assignments).toEqual([]);
});
