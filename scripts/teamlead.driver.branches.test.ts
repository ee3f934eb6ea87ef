import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { scene } from "../fixtures/harness/scene.ts";
import { PROJECT, taskText } from "../fixtures/work/project.ts";
import { HIRE, Round, WAIT, WORKING } from "../fixtures/work/round.ts";

scene(
  "a task never meets another's branch by accident, and is told when it continues one",
  async (stage) => {
    const round = await Round.open(stage);
    const start = (format, ...flags) => {
      const text = `# Add support for exporting reports as ${format}\n\n${taskText([], `${format}.sh`)}`;
      return round.task("start", stage.write(`${format}.md`, text), ...HIRE, ...WAIT, ...flags);
    };
    const filesOn = (branch) => stage.repo.git("diff", "--name-only", "main", branch);
    const csv = (await start("csv")).json;
    await round.task("abandon");
    const pdf = (await start("pdf")).json;
    expect([pdf.branch, pdf.continues]).toEqual([`${csv.branch}-2`, undefined]);
    expect(await filesOn(pdf.branch)).not.toContain("csv.sh");
    expect((await start("pdf")).json.task).toBe(pdf.task);
    await round.task("abandon");

    const again = await start("csv");
    expect(again.json).toMatchObject({
      branch: csv.branch,
      continues: expect.stringContaining("abandoned task"),
    });
    expect(await round.lastBrief("developer")).toContain(again.json.continues);
    expect((await round.reach("finished", again)).json.removed).toContain(csv.branch);

    // A colleague's branch has the name that issue 7 would get.
    round.github.set({ issues: { 7: { title: "Add `leap.sh`", body: taskText() } } });
    await stage.repo.at(stage.repo.origin).git("branch", "issue-7", "main");
    expect((await round.task("start", "7", ...WAIT)).json.branch).toBe("issue-7-2");
    await round.task("abandon");
    const named = await start("xml", "--branch", "issue-7");
    expect(named.json.continues).toContain("from before this task");
    expect((await round.reach("finished", named)).exit).toBe(0);
    expect(await stage.repo.git("ls-remote", "origin", "issue-7")).not.toBe("");
    expect(await stage.repo.git("branch", "--list", "issue-7")).not.toBe("");
  },
  WORKING,
);

scene(
  "two repositories with one branch name share no task, report, worktree or hired worker",
  async (stage) => {
    const round = await Round.open(stage);
    await stage.run("teamlead.sh", ["trust"]);
    const first = await round.reach("verified", await round.start([], "--branch", "issue-12"));
    await round.task("abandon");
    const other = await stage.addRepo("elsewhere/app", PROJECT);
    await round.github.host(other, "acme/other");
    const there = { cwd: other.path };
    const gate = async (options) =>
      (await stage.run("teamlead.sh", ["gate", "--branch", "issue-12"], options)).json.conditions[0];
    expect(await gate(there)).toMatchObject({
      state: "unmet",
      reason: "No developer has been briefed on issue-12",
    });

    const start = ["start", round.taskFile(), "--branch", "issue-12", "--repo", other.path, ...WAIT];
    expect((await round.task(...start)).json.error).toBe("too_few_workers");
    const second = (await round.task(...start, ...HIRE)).json;
    expect([second.state, second.task]).toEqual(["built", "app-issue-12"]);
    expect(
      stage.agents
        .launches()
        .slice(3)
        .map(({ cwd }) => cwd),
    ).toEqual(Array(3).fill(other.path));
    expect((await gate(there)).path).toBe(second.seats[0].report);
    expect((await gate({})).path).toBe(round.calls[0].json.seats[0].report);
    const status = await stage.run("teamlead.sh", ["task", "status", first.json.task], {
      ...there,
      pane: await stage.addPane(),
    });
    expect(status.json.tasks[0].repo).toBe(other.path);
  },
  WORKING,
);

scene(
  "a shallow clone of one branch, with no origin/HEAD and an unusual git, works on the remote's default",
  async (stage) => {
    const { repo } = stage;
    await repo.git("switch", "--quiet", "--create", "develop");
    await repo.commit({ "develop.txt": "1\n" });
    await repo.git("push", "--quiet", "origin", "develop");
    await repo.at(repo.origin).git("symbolic-ref", "HEAD", "refs/heads/develop");
    stage.repo = repo.at(`${stage.dir}/shallow`);
    await repo.git(
      "clone",
      "--quiet",
      "--depth=1",
      "--branch=main",
      `file://${repo.origin}`,
      stage.repo.path,
    );
    const settings = {
      "color.ui": "always",
      "log.showSignature": "true",
      "worktree.useRelativePaths": "true",
    };
    for (const setting of Object.entries(settings)) await stage.repo.git("config", ...setting);
    const round = await Round.open(stage);
    const done = await round.reach("finished", await round.start(["bug"]));
    expect([done.exit, done.json.kept]).toEqual([0, undefined]);
    expect(await repo.at(repo.origin).git("diff", "--name-only", "main", "develop")).toMatch(
      /develop\.txt[\s\S]*leap\.sh/,
    );
    expect(await repo.git("ls-remote", "--heads", "origin")).not.toContain("task/");
  },
  { ...WORKING, env: { LANGUAGE: "de" } },
);

scene(
  "work is handed on although the worktree holds a repository with no commit",
  async (stage) => {
    const round = await Round.open(stage);
    const { json } = await round.start(["half"]);
    const worktree = `${stage.home}/.worktrees/app-${json.task}`;
    await stage.repo.git("init", "--quiet", `${worktree}/scratch`);
    const draft = stage.write(`${worktree}/scratch/draft`, "1");
    const handed = (await round.run(json.or, "--fold")).json;
    expect(await stage.repo.git("show", `${handed.handed_on[0].saved}:leap.sh`)).toContain("leap=");
    expect(existsSync(draft)).toBe(true);
  },
  { ...WORKING, timeScale: 0.1 },
);
