import { expect } from "bun:test";
import { appendFileSync, cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { install, must } from "../fixtures/install/installed.ts";

import { spawnTeam } from "../fixtures/team/team.ts";
import { version } from "../package.json";
import { EXECUTABLES, NAMES, pathOf } from "./executables.ts";

scene(
  "an upgrade disturbs neither a running wait nor a worker's status line",
  async (stage) => {
    const folder = await install(stage);
    const dispatch = join(stage.home, ".local/bin/herd-dispatch");
    await must(stage.run(dispatch, ["assign", "--kind", "claude", "--name", "dev", "--message", "Work"]));
    const worker = await stage.worker("dev");
    const waiting = stage.start(dispatch, ["collect", "--name", "dev", "--wait", "--timeout", "10m"], {
      env: { TEAMLEAD_TRACE: "1" },
    });
    await eventually(() => waiting.output().stderr !== "");

    const newer = join(stage.dir, "newer");
    cpSync(folder, newer, { recursive: true, filter: (path) => !path.includes("herdr-standup") });
    appendFileSync(pathOf("herd-dispatch", newer), "\0");
    await must(stage.run("sh", [join(newer, "install.sh")]));
    expect(Bun.file(dispatch).size).toBe(Bun.file(pathOf("herd-dispatch")).size + 1);

    await worker.dialog("approval");
    expect((await waiting.done).json.error.next).toContain(`${pathOf("herd-dispatch", folder)} `);
    const { argv } = worker.launch;
    const { command } = JSON.parse(argv[argv.indexOf("--settings") + 1]).statusLine;
    expect(command).toStartWith(folder);
    await must(stage.run("sh", ["-c", command], { stdin: "{}" }));
  },
  { agents: { turn: "hold" } },
);

scene("the installed folder is a Herdr plugin, and each skill works when copied alone", async (stage) => {
  const folder = await install(stage);
  const { plugin } = (await must(stage.run("herdr", ["plugin", "link", folder]))).json.result;
  expect(plugin).toMatchObject({ plugin_id: "drover", plugin_root: folder, version });
  expect(plugin.warnings ?? []).toEqual([]);
  await spawnTeam(stage, { critic: {} });
  await eventually(async () => {
    const { logs } = await stage.call("plugin.log.list", { plugin_id: "drover" });
    return logs.some(({ event, status }) => event && status === "succeeded");
  }, "a hook to run the installed binary");

  const moved = join(stage.dir, "elsewhere");
  for (const skill of readdirSync(join(folder, "skills"))) {
    cpSync(join(folder, "skills", skill), join(moved, skill), { recursive: true });
    const paths = NAMES.flatMap((name) => EXECUTABLES[name].map((inner) => join(inner, name)));
    const own = paths.filter((path) => path.startsWith(`${skill}/`));
    expect(own).not.toBeEmpty();
    for (const path of own) await must(stage.run(join(moved, path), ["--help"]));
    rmSync(moved, { recursive: true });
  }
});
