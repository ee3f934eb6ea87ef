import { expect } from "bun:test";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { linkPlugin, spawnTeam } from "../fixtures/team/team.ts";

const roster = { dev: { agent: "codex", role: "builder", branch: "dev" }, critic: {} };
const holding = { agents: { turn: "hold" } };

scene(
  "a crashed worker comes back with its task, and the others are left alone",
  async (stage) => {
    const team = await spawnTeam(stage, roster);
    const [dev, critic] = await team.workers("dev", "critic");
    await dev.crash();
    const { json } = await team.wait("report:dev");
    stage.script({}, { turn: "report" });
    const recovered = await stage.run("/bin/sh", ["-c", /back: (.*)\. Or /.exec(json.triage[0].next)[1]]);
    expect(recovered).toMatchObject({ exit: 0, stdout: expect.stringMatching(/^dev: restarted in pane/) });
    expect((await team.wait("report:dev")).exit).toBe(0);
    expect((await team.worker("dev")).launch).toMatchObject({ cwd: dev.launch.cwd, argv: dev.launch.argv });
    expect((await team.run("recover")).stdout).toBe("No worker needs recovery\n");
    expect([stage.agents.launches().length, critic.prompts().length]).toEqual([3, 1]);
  },
  holding,
);

scene(
  "after a Herdr restart nothing is typed until the team is recovered, queues and all",
  async (stage) => {
    await linkPlugin(stage);
    const team = await spawnTeam(stage, roster);
    await (await team.worker("critic")).dialog();
    expect((await team.run("msg", "critic", "From before")).stdout).toStartWith("critic: queued");
    stage.script({}, { turn: "report" });
    await stage.server.restart();
    expect((await team.status()).workers).toMatchObject([
      { lifecycle: "orphaned" },
      { lifecycle: "orphaned" },
    ]);
    expect((await team.run("msg", "dev", "Anyone there?")).exit).toBe(1);

    expect(await team.run("recover", "--yes")).toMatchObject({ exit: 0 });
    expect((await team.wait("all-reports")).exit).toBe(0);
    const critic = await team.worker("critic");
    await eventually(() => critic.prompts().includes("From before"));
    expect(await team.status()).toMatchObject({ god: { gone: false }, triage: [] });
    expect(stage.agents.launches()).toHaveLength(4);
  },
  holding,
);
