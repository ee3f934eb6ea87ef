import { expect } from "bun:test";
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { installedFolder, must } from "../fixtures/install/installed.ts";

import { HIRE, Round, WAIT, WORKING } from "../fixtures/work/round.ts";
import { version } from "../package.json";
import { writeArchive } from "./archive.ts";
import { ROOT } from "./executables.ts";
import { HOST } from "./platforms.ts";
import { run } from "./run.ts";

const SLOW = { ...WORKING, timeoutMs: 900_000 };

/** The stage's PATH, which has no Node, Python or jq, without Bun as well. The scripted agents' panes keep theirs. */
function pathWithoutBun(stage) {
  const [standIns, system] = stage.env.PATH.split(":");
  const tools = join(stage.dir, "tools");
  mkdirSync(tools);
  for (const name of readdirSync(system))
    if (name !== "bun") symlinkSync(join(system, name), join(tools, name));
  const PATH = `${standIns}:${tools}`;
  expect(["bun", "node", "python3", "jq"].filter((name) => Bun.which(name, { PATH }))).toEqual([]);
  return PATH;
}

/** Takes a task to its merge with nothing but the skill's link. */
async function leadTask(stage, env, skills) {
  const round = await Round.open(stage);
  const teamlead = join(stage.home, skills, "herdr-teamlead/teamlead.sh");
  let result = await stage.run(teamlead, ["task", "start", round.taskFile(), ...HIRE, ...WAIT], { env });
  while (result.json.state !== "finished") {
    expect(result.exit, result.stdout).toBeOneOf([0, 4]);
    expect(result.json.next).toStartWith(installedFolder(stage));
    result = await stage.run("sh", ["-c", result.json.next], { env });
  }
  expect((await stage.run("sh", ["leap.sh", "1900"])).stdout).toBe("no\n");
}

scene(
  "an archive installs with no Bun, and its skills lead a task once it is deleted",
  async (stage) => {
    const [downloads, env] = [join(stage.dir, "downloads"), { PATH: pathWithoutBun(stage) }];
    const archive = await writeArchive(HOST, downloads);
    expect(Bun.file(archive).size).toBeLessThan(40e6);
    await run("tar", "-xf", archive, "-C", downloads);
    await must(stage.run("sh", [join(downloads, basename(archive, ".tar.xz"), "install.sh")], { env }));
    rmSync(downloads, { recursive: true });

    await leadTask(stage, env, ".claude/skills");
    for (const name of ["drover", "teamlead.sh", "herd-dispatch", "herd-tower", "herdr-agent-team"]) {
      const { stdout } = await stage.run(join(stage.home, ".local/bin", name), ["--version"], { env });
      expect(stdout).toBe(`${name} ${version}\n`);
    }
  },
  SLOW,
);

scene(
  "a clone installs with make, and its skills lead a task once it is deleted",
  async (stage) => {
    const upstream = await stage.addRepo("drover");
    const files = await run("git", "ls-files", "--cached", "--others", "--exclude-standard", "-z");
    for (const file of files.split("\0").filter((each) => each && existsSync(join(ROOT, each))))
      cpSync(join(ROOT, file), join(upstream.path, file));
    await upstream.commit({});
    const clone = join(stage.dir, "clone");
    await must(stage.run("git", ["clone", `file://${upstream.path}`, clone]));
    // Tests have no network, so the clone borrows this checkout's packages.
    symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
    await must(stage.run("make", ["-o", "node_modules/.installed", "install"], { cwd: clone }));
    for (const source of [clone, upstream.path]) rmSync(source, { recursive: true });

    await leadTask(stage, { PATH: pathWithoutBun(stage) }, ".agents/skills");
  },
  SLOW,
);
