import { expect } from "bun:test";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { HIRE, Round, WAIT, WORKING } from "../fixtures/work/round.ts";

scene(
  "a clean feature takes four calls and under 20 KB, and leaves nothing behind",
  async (stage) => {
    const round = await Round.open(stage);
    // Git and the lead spell the checkout and the worktree root differently.
    mkdirSync(join(stage.dir, "trees"));
    symlinkSync(join(stage.dir, "trees"), join(stage.home, ".worktrees"));
    symlinkSync(stage.repo.path, join(stage.dir, "link"));
    const done = await round.reach("finished", await round.start([], "--repo", join(stage.dir, "link")));

    expect(round.calls.map(({ exit, json }) => [exit, json.state])).toEqual([
      [0, "built"],
      [0, "verified"],
      [0, "merged"],
      [0, "finished"],
    ]);
    const [built, verified] = round.calls.map(({ json }) => json);
    expect(verified.seats.map(({ text }) => text)).toEqual(
      await Promise.all(verified.seats.map(({ report }) => Bun.file(report).text())),
    );
    expect(built.seats[0].text).toContain(verified.sha);
    const skill = Bun.file(join(import.meta.dir, "../skills/herdr-teamlead/SKILL.md")).size;
    expect(
      round.calls.reduce((sum, { stdout, stderr }) => sum + stdout.length + stderr.length, skill),
    ).toBeLessThan(20_000);

    expect(round.roles().toSorted()).toEqual(["developer", "reviewer", "tester"]);
    expect(new Set(["developer", "reviewer", "tester"].flatMap((role) => round.agentsIn(role))).size).toBe(3);
    expect((await stage.worker(built.seats[0].agent)).events("clear")).toHaveLength(0);
    expect(round.github.state.merges).toEqual([{ number: 1, method: "squash", sha: verified.sha }]);
    expect(round.github.state.pulls).toMatchObject([
      { repo: "acme/app", base: "main", title: "feat: add leap.sh" },
    ]);
    const codex = (await stage.worker("codex")).launch.argv.join(" ");
    expect(codex).toContain(join(stage.dir, "trees"));
    expect(codex).toContain(join(stage.repo.path, ".git"));

    expect(existsSync(join(stage.repo.path, "leap.sh"))).toBe(true);
    expect(readdirSync(join(stage.dir, "trees"))).toEqual(["reports"]);
    expect(await stage.repo.git("branch", "--format=%(refname:short)")).toBe("main");
    expect(await stage.repo.git("ls-remote", "--heads", "origin")).not.toContain("task/");
    expect(await Bun.file(done.json.log).text()).toMatch(
      /\| verify \| tester \(C\) \| .+ \| pass \| \d+[sm] \| \d+% .*\n[\s\S]*None\./,
    );

    for (const again of [await round.task("finish"), await round.task("next"), await round.start()])
      expect([again.exit, again.json.state]).toEqual([0, "finished"]);
    expect(round.briefs()).toHaveLength(3);
  },
  WORKING,
);

scene(
  "a blocking finding takes six calls, and each brief holds what its reader cannot otherwise see",
  async (stage) => {
    const round = await Round.open(stage);
    const done = await round.reach("finished", await round.start(["bug"]));

    expect(round.calls.map(({ json }) => json.state)).toEqual([
      "built",
      "findings",
      "built",
      "verified",
      "merged",
      "finished",
    ]);
    const [first, second] = [round.calls[1].json.sha, round.calls[3].json.sha];
    const finding = "`sh leap.sh 1900` prints yes, and must print no";
    expect(new Set(round.agentsIn("developer")).size).toBe(1);
    expect(await round.lastBrief("developer")).toContain(finding);
    expect(await round.lastBrief("developer")).toContain("has no comment");
    for (const role of ["reviewer", "tester"]) {
      expect(await round.lastBrief(role)).toContain(finding);
      expect(await round.lastBrief(role)).toContain(`${first}..${second}`);
    }
    expect(round.github.state.merges.map(({ sha }) => sha)).toEqual([second]);
    expect((await stage.run("sh", ["leap.sh", "1900"])).stdout).toBe("no\n");
    expect(await Bun.file(done.json.log).text()).toContain(finding);
  },
  WORKING,
);

scene(
  "stages that outlast the timeout give exit 4, and a lead with no context finds its place and skips no report",
  async (stage) => {
    const round = await Round.open(stage);
    expect((await round.task("status")).json.state).toBe("no_task");
    const built = await round.start([], "--phase-1", "--note-for", "developer=Keep it short");
    expect(round.roles().at(-1)).toBe("developer");
    expect(built.json.seats.map(({ role, mode }) => `${role} ${mode}`)).toEqual([
      "reviewer A",
      "tester A",
      "developer implement",
    ]);
    expect(await round.lastBrief("developer")).toContain(built.json.seats[0].report);
    expect(await round.lastBrief("developer")).toContain("Keep it short");
    expect(await round.lastBrief("tester")).not.toContain("Keep it short");

    const team = await Promise.all(["claude", "codex", "claude-2"].map((name) => stage.worker(name)));
    await Promise.all(team.map((worker) => worker.set({ turn: "hold" })));
    const slow = await round.task("next", "--wait", "--timeout", "1");
    expect([slow.exit, slow.json.state]).toEqual([4, "working"]);
    const [reviewer, tester] = await Promise.all(slow.json.seats.map(({ agent }) => stage.worker(agent)));
    await round.perform(reviewer);

    const status = await round.task("status");
    expect(status.json.tasks[0].seats.map(({ state, verdict }) => [state, verdict])).toEqual([
      ["reported", "pass"],
      ["working", undefined],
    ]);
    for (const again of [
      await round.run(slow.json.next),
      await round.task("next"),
      await round.run(built.json.next.replace(/--timeout \d+/, "--timeout 0")),
    ])
      expect([again.exit, again.json.state]).toEqual([4, "working"]);
    expect((await round.task("start", round.taskFile(), ...HIRE)).json.state).toBe("working");
    expect((await round.task("finish")).exit).toBe(1);
    await round.perform(tester);

    const unread = await round.task("next");
    expect(unread.json).toMatchObject({ state: "verified", notice: expect.stringContaining("No step") });
    expect(unread.json.seats[1].text).toContain("[met]");
    expect((await round.run(built.json.next)).json.state).toBe("verified");
    expect(round.briefs()).toHaveLength(5);

    await round.reach("finished", await round.task("next", "--wait", "--timeout", "0.3"));
    expect(round.github.state.pulls[0].body).toContain(
      "## Design note\n\nDesign: keep leap.sh to shell arithmetic",
    );
    expect(round.github.state.merges).toHaveLength(1);
  },
  WORKING,
);

scene(
  "two workers are refused until the lead folds, and then one non-author judges twice, cleared in between",
  async (stage) => {
    const round = await Round.open(stage);
    const start = ["start", round.taskFile(["bug"]), "--hire", "claude,codex", ...WAIT];
    const refused = await round.task(...start);
    expect([refused.exit, refused.json.error]).toEqual([1, "too_few_workers"]);
    expect(round.briefs()).toEqual([]);
    const found = await round.reach("findings", await round.task(...start, "--fold"));

    const [judge] = round.agentsIn("reviewer");
    expect(round.agentsIn("tester")).toEqual([judge]);
    expect(round.agentsIn("developer")).not.toContain(judge);
    const turns = (await stage.worker(judge))
      .log()
      .flatMap(({ type }) => (type === "prompt" || type === "clear" ? type : []));
    expect(turns).toEqual(["prompt", "clear", "prompt"]);
    expect(stage.agents.launches()).toHaveLength(2);

    expect((await round.run(found.json.next, "--relabel", "reviewer:1=advisory")).json.error).toBe(
      "bad_relabel",
    );
    expect((await round.run(found.json.next, "--relabel", "reviewer:9=advisory", "--reason", "x")).exit).toBe(
      1,
    );
    const merged = await round.run(
      found.json.next,
      "--relabel",
      "reviewer:1=advisory",
      "--reason",
      "Only 1901 to 2099 matter",
    );
    expect(merged.json.state).toBe("merged");
    expect(round.github.state.pulls[0].body).toContain("centuries too");
    const { log } = (await round.run(merged.json.next)).json;
    expect(await Bun.file(log).text()).toContain("Relabelled advisory by the lead: Only 1901 to 2099 matter");
  },
  WORKING,
);

scene(
  "after five fix rounds it stops and asks, and an advisory can be made blocking",
  async (stage) => {
    const round = await Round.open(stage);
    const found = await round.reach("findings", await round.start(["bug", "stubborn"]));
    const built = await round.run(
      found.json.next,
      "--relabel",
      "reviewer:2=blocking",
      "--reason",
      "House rule",
    );
    expect(
      (await round.lastBrief("developer")).split("## Blocking findings to fix")[1].split("\n## ")[0],
    ).toContain("has no comment");
    const stopped = await round.reach("fix_limit", built);
    expect([stopped.exit, stopped.json.fix_rounds]).toEqual([3, 5]);
    expect((await round.task("next")).json.state).toBe("fix_limit");
    expect(round.agentsIn("developer")).toHaveLength(6);
    expect((await round.run(stopped.json.next)).json).toMatchObject({ state: "built", fix_rounds: 6 });
    expect(round.github.state.pulls).toEqual([]);
  },
  { ...WORKING, timeoutMs: 240_000 },
);
