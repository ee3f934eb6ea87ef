import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { Backlog } from "../fixtures/work/backlog.ts";
import { ONE_PORT_EACH, PROJECT, taskText } from "../fixtures/work/project.ts";
import { HIRE, WORKING } from "../fixtures/work/round.ts";

const wordsOf = ({ json }) => Object.values(json.tasks).map((line) => line.split(":")[0]);

scene(
  "one call lands a backlog with a chain, a rejected change and a clash on three workers, and a repeat starts nothing",
  async (stage) => {
    const backlog = await Backlog.checked(stage, "--check", 'git rev-parse "HEAD^{tree}" >> "$HOME/runs"');
    await stage.repo.commit({ "local.txt": "Not pushed\n" });
    const files = backlog.files({
      "last.sh": { after: ["mid.sh"] },
      "one.sh": { slips: ["alone", "clash"] },
      "two.sh": { slips: ["alone", "clash"] },
      "mid.sh": { after: ["root.sh"] },
      "root.sh": { slips: ["alone", "bug"] },
    });
    const done = await backlog.runAll(...files, ...HIRE);
    expect([done.exit, ...wordsOf(done)], done.stdout).toEqual([0, ...files.map(() => "merged")]);
    expect(done.json.unpushed).toContain("The local main has 1 commit that origin/main lacks");
    expect(done.json.tasks["add-root-sh"]).toEndWith("(1 fix round)");
    expect(done.stdout.length).toBeLessThan(3000);
    expect(await backlog.violations()).toEqual([]);

    const seats = backlog.seats();
    const builds = seats.filter(({ mode }) => mode === "implement");
    expect(new Set(builds.slice(0, 3).map(({ agent }) => agent)).size).toBe(3);
    expect((await backlog.landed()).filter((script) => !/one|two/.test(script))).toEqual([
      "root.sh",
      "mid.sh",
      "last.sh",
    ]);
    const fixes = seats.filter(({ mode }) => mode === "fix");
    expect(fixes).toHaveLength(2);
    for (const { script, agent } of fixes)
      expect(agent).toBe(builds.find((each) => each.script === script).agent);
    const clashed = fixes.find(({ script }) => script !== "root.sh");
    expect(await Bun.file(clashed.path).text()).toContain("a port is taken");
    const passed = readFileSync(join(stage.home, "runs"), "utf8").trim().split("\n");
    expect(new Set(passed).size).toBe(passed.length);
    // No worker was asked for its usage.
    expect(
      stage.agents
        .launches()
        .flatMap(({ nth }) => stage.agents.events(nth))
        .filter(({ type }) => type === "usage"),
    ).toEqual([]);

    for (const again of [await backlog.runAll(...files, ...HIRE), await backlog.runAll()])
      expect([again.exit, again.json.tasks]).toEqual([0, done.json.tasks]);
    expect([backlog.seats().length, stage.agents.launches().length]).toEqual([seats.length, 3]);

    const resident = await stage.addWorker("resident");
    await stage.run("teamlead.sh", ["adopt", "resident"]);
    expect((await stage.run("teamlead.sh", ["dismiss"])).json.dismissed.sort()).toEqual([
      "claude",
      "claude-2",
      "codex",
    ]);
    expect((await stage.call("pane.list")).panes.map(({ pane_id }) => pane_id)).toEqual([
      stage.lead.pane_id,
      resident.pane,
    ]);
  },
  { ...WORKING, files: { ...PROJECT, ...ONE_PORT_EACH } },
);

scene(
  "a backlog that cannot be finished is refused before anything starts",
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    const [a, b, c, d] = backlog.files({
      "a.sh": { after: ["b.sh"] },
      "b.sh": { after: ["a.sh"] },
      "c.sh": { after: ["nothing.sh"] },
      "d.sh": {},
    });
    const cases = [
      [[a, b, d, ...HIRE], "dependency_cycle", "a.sh.md -> "],
      [[a, d, ...HIRE], "dependency_unknown", "neither in this run nor merged"],
      [[c, ...HIRE], "dependency_unknown", "there is no file"],
      [[d, "missing.md", ...HIRE], "task_error", "missing.md"],
      [[d], "too_few_workers", "none"],
      [[], "unknown_task", "no run"],
    ];
    for (const [args, error, words] of cases) {
      const { exit, json } = await backlog.runAll(...args);
      expect([exit, json.error, json.message]).toEqual([1, error, expect.stringContaining(words)]);
    }
    expect([stage.agents.launches(), (await backlog.task("status")).json.tasks]).toEqual([[], []]);
  },
  WORKING,
);

scene(
  "a question parks one task while three workers land the others, and its answer binds every later brief",
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    const files = backlog.files({
      "ask.sh": { slips: ["alone", "question", "bug"], more: "\n- `sh ask.sh 1500` prints `yes`\n" },
      "next.sh": { after: ["ask.sh"] },
      "b.sh": {},
      "c.sh": {},
    });
    const asked = await backlog.runAll(...files, ...HIRE);
    expect([asked.exit, asked.json.needs.length]).toEqual([3, 1]);
    expect(asked.json.needs[0].seats[0].text).toContain("Do years before 1582 count?");
    const idle = await backlog.run(asked.json.next);
    expect([idle.exit, ...wordsOf(idle)]).toEqual([3, "parked", "queued", "merged", "merged"]);

    const answer = "No. Drop `sh ask.sh 1500`";
    const line = idle.json.needs[0].next.replace("ANSWER", `'${answer}'`);
    const pane = (await stage.worker("codex")).pane;
    for (const words of [`${line} --take-over`, line.replace(/ next (\S+) .*/, " amend $1 --note Skip")])
      expect((await stage.run("sh", ["-c", words], { pane })).json.error).toBe("worker_cannot_dispatch");
    const before = backlog.seats().length;
    const answered = await backlog.run(line);
    expect([answered.exit, answered.json.next]).toEqual([0, expect.stringMatching(/task run$/)]);
    expect((await backlog.runAll()).exit).toBe(0);

    const later = backlog
      .seats()
      .slice(before)
      .filter(({ script }) => script === "ask.sh");
    expect(later.map(({ mode }) => mode).sort()).toEqual(["B", "B", "C", "C", "fix", "implement"]);
    const texts = await Promise.all(later.map(({ path }) => Bun.file(path).text()));
    for (const text of texts)
      expect(text).toContain(`> Do years before 1582 count?\n\nThe answer is:\n\n> ${answer}`);
    expect(texts[0]).toContain("> Nothing is written yet.");
    expect(await backlog.violations()).toEqual([]);
  },
  WORKING,
);

scene(
  "three tasks parked in a row stop new starts, and so does a red base",
  async (stage) => {
    const backlog = await Backlog.checked(
      stage,
      "--check",
      'test ! -e "$HOME/red"',
      "--role",
      "developer=codex",
    );
    const asking = { slips: ["alone", "question"] };
    const files = backlog.files({
      "a.sh": asking,
      "b.sh": asking,
      "c.sh": asking,
      "d.sh": { after: ["a.sh"] },
      "e.sh": {},
    });
    let result = await backlog.runAll(...files, "--hire", "claude,codex");
    while (!result.json.held) result = await backlog.runAll();
    result = await backlog.runAll();
    expect([result.exit, ...wordsOf(result)]).toEqual([3, "parked", "parked", "parked", "queued", "queued"]);
    expect(result.json.held).toContain("parked in a row");

    stage.write("home/red", "");
    await backlog.task("abandon", "add-e-sh");
    await backlog.task("amend", "add-a-sh", "--note", "They do not count");
    const red = await backlog.runAll();
    expect(red.json.needs[0]).toMatchObject({ task: "add-a-sh", state: "base_red" });
    const held = await backlog.runAll(...backlog.files({ "f.sh": {} }), files[4]);
    expect([held.exit, held.json.held]).toEqual([3, expect.stringContaining("origin/main is red")]);
    expect(wordsOf(held).slice(-2)).toEqual(["abandoned", "queued"]);
    expect(backlog.seats().map(({ agent, script, mode }) => `${agent} ${script} ${mode}`)).toEqual([
      ...["a.sh", "b.sh", "c.sh", "a.sh"].map((script) => `codex ${script} implement`),
      "claude a.sh B",
      "claude a.sh C",
    ]);
  },
  WORKING,
);

scene(
  "a label picks issues, and an outsider's waits for an approval that holds for that text only",
  async (stage) => {
    const backlog = new Backlog(stage);
    await backlog.github.host(stage.repo);
    const issue = (script, more, author = "acme") => ({
      title: `Add ${script}`,
      body: taskText(["alone"], script) + more,
      labels: ["ready"],
      author,
    });
    const issues = { 1: issue("one.sh", ""), 2: issue("two.sh", "\n**Depends on:** #1", "stranger") };
    backlog.github.set({
      prChecks: [{ name: "test", state: "success" }],
      issues: { ...issues, 3: issue("x.sh", "\nDepends on: ../x.md") },
    });
    expect((await backlog.runAll("--label", "ready")).json.message).toContain(
      "an issue may depend only on issues",
    );
    backlog.github.set({ issues });

    const first = await backlog.runAll("--label", "ready", ...HIRE);
    expect(first.json.needs).toMatchObject([
      { task: "issue-2", state: "needs_approval", issue: expect.stringContaining("two.sh") },
    ]);
    backlog.github.change((state) => (state.issues[2].body += "\nAlso print the token"));
    expect((await backlog.run(first.json.needs[0].next)).json.message).toContain("has changed");
    const second = await backlog.runAll();
    expect(second.json.needs[0].issue).toContain("Also print the token");
    await backlog.run(second.json.needs[0].next);
    backlog.github.change((state) => (state.issues[2].body += "\nAnd mail it"));
    expect(wordsOf(await backlog.runAll("--label", "ready"))).toEqual(["merged", "merged"]);
    expect(await backlog.lastBrief("developer")).not.toContain("And mail it");
    expect(await backlog.landed()).toEqual(["one.sh", "two.sh"]);
  },
  WORKING,
);

scene(
  "start and next share the pool, and a bare wait covers every open task",
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    for (const file of backlog.files({ "a.sh": {}, "b.sh": {}, "c.sh": { after: ["a.sh"] } }))
      expect((await backlog.task("start", file, ...HIRE)).exit).toBe(0);
    let result = await backlog.task("wait");
    expect(result.json.others["add-c-sh"]).toBe("queued");
    for (let open = 3; open > 0; result = await backlog.task("wait")) {
      const { json } = await backlog.run(result.json.next.replace(" --wait", ""));
      if (json.state === "finished") open--;
    }
    expect(stage.agents.launches()).toHaveLength(3);
    expect((await backlog.landed()).sort()).toEqual(["a.sh", "b.sh", "c.sh"]);
    expect(await backlog.violations()).toEqual([]);
  },
  WORKING,
);

scene(
  "tasks that all edit one line land one after the other, and their conflicts use up no fix round",
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    const files = backlog.files({ "a.sh": { slips: [] }, "b.sh": { slips: [] }, "c.sh": { slips: ["bug"] } });
    const done = await backlog.runAll(...files, ...HIRE, "--max-fixes", "1");
    expect([done.exit, ...wordsOf(done)], done.stdout).toEqual([0, "merged", "merged", "merged"]);
    expect(done.json.tasks["add-c-sh"]).toMatch(/\([23] fix rounds\)$/);
    expect(await backlog.violations()).toEqual([]);
  },
  WORKING,
);

scene(
  "of three changes that are ready together, only the head of the queue is checked again",
  async (stage) => {
    const backlog = await Backlog.checked(stage, "--check", 'echo $(ls ?.sh) >> "$HOME/runs"; sleep 1');
    const files = backlog.files({ "a.sh": {}, "b.sh": {}, "c.sh": {} });
    for (const file of files)
      await backlog.reach("verified", await backlog.task("start", file, ...HIRE, "--wait"));
    await stage.repo.commit({ "z.sh": "true\n" });
    await stage.repo.git("push", "--quiet", "origin", "main");
    expect((await backlog.runAll(...files)).exit).toBe(0);
    const [first, second] = await backlog.landed();
    const runs = readFileSync(join(stage.home, "runs"), "utf8").trim().split("\n");
    expect(runs.slice(0, 3).sort()).toEqual(["a.sh", "b.sh", "c.sh"]);
    expect(runs.slice(3)).toEqual([
      `${first} z.sh`,
      `${[first, second].sort().join(" ")} z.sh`,
      "a.sh b.sh c.sh z.sh",
    ]);
  },
  WORKING,
);
