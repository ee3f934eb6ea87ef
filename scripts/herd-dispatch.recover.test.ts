import { expect } from "bun:test";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { scene } from "../fixtures/harness/scene.ts";

scene(
  "a job's worker comes back with its turn, after a crash and after a Herdr restart",
  async (stage) => {
    const { ok, unmet } = enveloped(stage, "herd-dispatch");
    await ok("assign --kind codex --name dev --model m-1 --worktree --message Build");
    const first = await stage.worker("dev");
    const { path: report, seal } = (await first.assignment()).report;
    await first.crash();
    expect((await unmet("collect --name dev --wait")).error.next).toMatch(/^Bring it back: \S+ recover\. /);
    expect((await ok("recover")).workers).toMatchObject([
      { agent: "dev", state: "restarted", reminded: true },
    ]);
    expect((await ok("status --name dev")).outcome).toBe("working");

    await stage.server.restart();
    expect((await ok("recover --yes")).workers).toMatchObject([{ state: "restarted", reminded: true }]);
    const last = await stage.worker("dev");
    expect(last.launch).toMatchObject({ cwd: first.launch.cwd, argv: first.launch.argv });
    expect((await ok("recover")).workers).toMatchObject([{ state: "running", reminded: false }]);
    expect(last.prompts()).toEqual([expect.stringContaining("cut off")]);
    stage.write(report, `Built.\n${seal}\n`);
    expect((await ok("collect --name dev --wait")).deliverable).toBe(report);
  },
  { agents: { turn: "hold" } },
);

scene(
  "a worker comes back in the config folder that it had",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-dispatch");
    // Only Linux shows another process's variables.
    if (process.platform !== "linux") return;
    const folder = `${stage.dir}/work account`;
    stage.shellRc(`export CLAUDE_CONFIG_DIR="${folder}"`);
    await ok("assign --kind claude --name dev --message Build");
    stage.shellRc("unset CLAUDE_CONFIG_DIR");
    const recovered = async () => {
      expect((await ok("recover --yes")).workers).toMatchObject([{ state: "restarted" }]);
      return stage.agents.launches().at(-1).env.CLAUDE_CONFIG_DIR;
    };
    await (await stage.worker("dev")).crash();
    expect(await recovered()).toBe(folder);
    await stage.server.restart();
    expect(await recovered()).toBe(folder);
  },
  { agents: { turn: "hold" } },
);
