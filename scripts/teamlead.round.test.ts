import { expect } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { taskText } from "../fixtures/work/project.ts";
import { Round, WORKING } from "../fixtures/work/round.ts";

const BRANCH = "feat/leap-years";

scene(
  "the ten steps, taken one by one, carry a task through a fix round to its merge",
  async (stage) => {
    const { github } = await Round.open(stage);
    const { repo } = stage;
    const step = async (executable, args = [], expected = 0) => {
      const result = await stage.run(executable, args);
      expect(result.exit, `${executable} ${args[0]}: ${result.stdout}${result.stderr}`).toBe(expected);
      return result.json;
    };
    await Promise.all(["claude", "codex", "grok"].map((kind) => stage.addWorker(kind, { kind })));

    await step("teamlead.sh", ["repo", "--check", "sh test.sh"]);
    const { agents } = await step("roster.sh");
    expect(agents.map(({ on_team }) => on_team)).toEqual([true, true, true]);
    const { values } = await step("verify-authority.sh", ["acme/app"]);
    const shared = { ...values, SHARED_CHECKOUT: repo.path, ISSUE: "#7", BRANCH, TASK: taskText(["bug"]) };
    await step("label-workspaces.sh", ["lead"]);

    const plan = async (...flags) => {
      await step("teamlead.sh", ["measure"]);
      return (await step("teamlead.sh", ["plan", ...flags])).assignments;
    };
    let passes = 0;
    /** Composes, provisions, dispatches and waits. Gives each role's report. */
    const pass = async (assignments, given) => {
      const folder = join(stage.dir, `pass-${++passes}`);
      const seats = Object.entries(assignments).map(([role, agent]) => {
        const judges = role === "reviewer" || role === "tester";
        const WORKTREE = join(stage.home, ".worktrees", judges ? `${role}-${passes}` : "leap");
        return { role, agent, judges, own: { ...given, WORKTREE, REPORT: join(folder, `${role}.md`) } };
      });
      const roles = Object.fromEntries(seats.map(({ role, own }) => [role, own]));
      await step("compose-briefs.sh", ["built-in", stage.write("values.json", { shared, roles }), folder]);
      for (const { judges, own } of seats) {
        const where = [repo.path, BRANCH, own.WORKTREE];
        await step("provision-worktree.sh", judges ? ["--detach", ...where, given.SHA] : where);
      }
      await step("teamlead.sh", [
        ...["apply", "--assignments", JSON.stringify(assignments), "--common", join(folder, "COMMON.md")],
        ...seats.flatMap(({ role }) => ["--brief", `${role}=${join(folder, `brief-${role}.md`)}`]),
      ]);
      await Promise.all(seats.map(({ agent, own }) => step("wait-report.sh", [agent, own.REPORT])));
      const reports = seats.map(async ({ role, own }) => [role, await Bun.file(own.REPORT).text()]);
      return Object.fromEntries(await Promise.all(reports));
    };

    const { developer } = await plan("--roles", "developer,tester,reviewer");
    const develop = async (given) => /^SHA: (\w+)/m.exec((await pass({ developer }, given)).developer)[1];
    const barred = ["reviewer", "tester"].flatMap((role) => ["--exclude", `${role}=${developer}`]);
    const verify = async (given) => pass(await plan("--roles", "tester,reviewer", ...barred), given);
    const gate = (exit) => step("teamlead.sh", ["gate", "--wait", "--branch", BRANCH, "--wait"], exit);

    const first = await develop({});
    const [FINDINGS] = /^- \[blocking\].*centuries.*/m.exec((await verify({ SHA: first })).reviewer);
    await gate(3);
    const SHA = await develop({ MODE: "fix", FINDINGS });
    await gate(3);
    await verify({ SHA, FINDINGS, RANGE: `${first}..${SHA}` });
    await gate(0);
    await pass({ release: developer }, { SHA, MODE: "open" });
    await gate(0);
    await pass({ release: developer }, { SHA, MODE: "merge", MERGE_METHOD: "merge" });
    expect(github.state.merges).toEqual([{ number: 1, method: "merge", sha: SHA }]);

    await repo.git("pull", "--ff-only");
    const root = join(stage.home, ".worktrees");
    for (const name of readdirSync(root)) await repo.git("worktree", "remove", join(root, name));
    await repo.git("branch", "-d", BRANCH);
    expect((await stage.run("sh", ["leap.sh", "1900"])).stdout).toBe("no\n");
  },
  { ...WORKING, timeoutMs: 240_000 },
);
