import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { TEAM, TeamRun, writeSpec } from "../fixtures/team/team.ts";

const logged = (stage, type) =>
  stage.agents
    .launches()
    .flatMap(({ nth }) => stage.agents.events(nth).filter((event) => event.type === type));

/** What shows, from outside, that a spawn has come so far. */
const STEPS = {
  "the run is recorded": () => true,
  "the worktree is begun": (_, team) => existsSync(team.path("worktrees/dev")),
  "setup is running": (_, team) => existsSync(team.path("worktrees/begun")),
  "a workspace is open": async (stage) => (await stage.call("workspace.list")).workspaces.length > 1,
  "an agent is starting": (stage) => stage.agents.launches().length > 0,
  "a brief is pasted": (stage) => logged(stage, "input").length > 0,
  "a brief is entered": (stage) => logged(stage, "prompt").length > 0,
  "both briefs are entered": (stage) => logged(stage, "prompt").length > 1,
};

for (const [step, hasCome] of Object.entries(STEPS)) {
  scene(`a spawn killed once ${step} resumes to one launch and one brief each`, async (stage) => {
    const roster = { dev: { agent: "codex", role: "builder", branch: "dev" }, critic: {} };
    const setup = ["touch ../begun; sleep 0.3", "touch set-up"];
    const first = stage.start(TEAM, ["spawn", writeSpec(stage, roster, { setup })]);
    const [, dir] = await eventually(() => /^run: (.*)\n/.exec(first.output().stderr));
    const team = new TeamRun(stage, dir);
    await eventually(() => hasCome(stage, team), step);
    await first.kill();

    const resume = () => stage.run(TEAM, ["spawn", "--resume", dir]);
    expect(await Promise.all([resume(), resume()])).toMatchObject([{ exit: 0 }, { exit: 0 }]);
    expect(await team.wait("all-reports")).toMatchObject({ exit: 0 });
    expect(await resume()).toMatchObject({ exit: 0 });
    const workers = await team.workers("dev", "critic");
    expect(workers.map((worker) => worker.prompts().length)).toEqual([1, 1]);
    expect(stage.agents.launches()).toHaveLength(2);
    expect((await stage.call("workspace.list")).workspaces).toHaveLength(3);
    expect(existsSync(team.path("worktrees/dev/set-up"))).toBe(true);
  });
}
