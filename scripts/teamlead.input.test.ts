import { expect } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { briefFlags } from "../fixtures/round/round.ts";

/** Each step that needs Herdr, with its exit for an unknown flag, and for a failed precondition. */
function steps(stage) {
  const plan = ["--assignments", '{"developer":"ann"}', ...briefFlags(stage, ["developer"])];
  return [
    [["roster.sh"], 1, 1],
    [["label-workspaces.sh", "lead"], 1, 1],
    [["wait-report.sh", "ann", join(stage.dir, "report.md")], 2, 2],
    [["teamlead.sh", "measure"], 2, 1],
    [["teamlead.sh", "apply", ...plan], 2, 1],
    [["teamlead.sh", "standup"], 2, 1],
  ];
}

scene(
  "an unknown flag, a malformed config and no Herdr each get a remedy, and nothing is written",
  async (stage) => {
    const ann = await stage.addWorker("ann");
    const home = join(stage.dir, "untouched");
    const config = stage.write("untouched/config.json", '{"agents": [');
    const env = { HOME: home, XDG_STATE_HOME: join(home, "state"), XDG_CONFIG_HOME: join(home, "config") };
    const refuses = async ([executable, ...args], exit, cause, options = {}) => {
      const result = await stage.run(executable, args, { ...options, env: { ...env, ...options.env } });
      expect(result, `${executable} ${args.join(" ")}`).toMatchObject({
        exit,
        stdout: "",
        stderr: expect.stringMatching(new RegExp(`${cause}[^]*\\bnext"?: `)),
      });
      expect(readdirSync(home), `${executable} ${args.join(" ")}`).toEqual(["config.json"]);
    };

    for (const [words, usage, precondition] of steps(stage)) {
      await refuses([...words, "--colour"], usage, "--colour");
      await refuses([...words, "--config", config], precondition, "not valid JSON");
      await refuses(words, precondition, "HERDR_ENV", { pane: null });
      await refuses(words, precondition, "No Herdr server", {
        env: { HERDR_SOCKET_PATH: join(stage.dir, "none.sock") },
      });
    }
    for (const [words, usage] of [
      [["verify-authority.sh", "acme/app"], 1],
      [["compose-briefs.sh", "built-in", config, join(home, "out")], 1],
      [["provision-worktree.sh", stage.repo.path, "feat/x", join(home, ".worktrees/x")], 1],
      [["teamlead.sh", "plan"], 2],
      [["teamlead.sh", "state"], 2],
    ])
      await refuses([...words, "--colour"], usage, "--colour");
    const escaping = ["provision-worktree.sh", stage.repo.path, "feat/x", `${home}/.worktrees/../x`];
    await refuses(escaping, 1, "not below the worktree root");
    expect(ann.input()).toBe("");
  },
);
