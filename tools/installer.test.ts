import { afterEach, beforeEach, expect, setDefaultTimeout, test } from "bun:test";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { buildEnvironment } from "../fixtures/harness/environment.ts";
import { spawn } from "../fixtures/harness/processes.ts";
import { writeExecutable } from "../fixtures/harness/programs.ts";
import { must } from "../fixtures/install/installed.ts";
import { tree } from "../fixtures/install/tree.ts";
import { writeWhole } from "../lib/util/files.ts";
import { NAMES, pathOf, ROOT } from "./executables.ts";

setDefaultTimeout(120_000);

const SKILLS = ["god", "herdr-dispatch", "herdr-orchestration", "herdr-teamlead"];
let [dir, home, source, data, env] = ["", "", "", "", {}];

// The binaries here are two-line scripts. installed.test.ts installs the real ones.
beforeEach(async () => {
  dir = fs.realpathSync(fs.mkdtempSync("/tmp/drv-"));
  [home, source] = [join(dir, "a user's [home]"), join(dir, "the source")];
  data = join(home, ".local/share/drover");
  const { PATH, GIT_CONFIG_NOSYSTEM } = await buildEnvironment(dir, { grok: null });
  env = { PATH, GIT_CONFIG_NOSYSTEM, HOME: home };
  fs.mkdirSync(home);
  for (const path of [
    ".claude-plugin",
    "LICENSE",
    "config.schema.json",
    "herdr-plugin.toml",
    "install.sh",
    "Makefile",
  ])
    fs.cpSync(join(ROOT, path), join(source, path), { recursive: true });
  for (const name of NAMES) {
    fs.mkdirSync(dirname(pathOf(name, source)), { recursive: true });
    writeExecutable(pathOf(name, source), "#!/bin/sh\necho one\n");
  }
  for (const skill of SKILLS) writeWhole(join(source, "skills", skill, "SKILL.md"), "one");
});

afterEach(() => fs.rmSync(dir, { recursive: true }));

const run = (argv, more = {}) => spawn(argv, { cwd: dir, env: { ...env, ...more } }).done;
const sh = (...args) => run(["sh", join(source, "install.sh"), ...args]);
const make = (args, more) => must(run(["make", "-C", source, "-o", "build", ...args], more));
const read = (...parts) => fs.readFileSync(join(...parts), "utf8");

test("it links each skill for the CLIs that it finds, and can be repeated", async () => {
  fs.mkdirSync(join(home, ".cursor"));
  const first = await make(["install"], { CLAUDE_CONFIG_DIR: join(home, "work"), PROJECT: "another-tool's" });
  expect(first.stdout).toContain(`in ${data}\n`);
  expect(first.stdout).toContain("drover init");
  for (const folder of ["work", ".agents", ".cursor"]) {
    expect(fs.readdirSync(join(home, folder, "skills")).sort()).toEqual(SKILLS);
    expect(fs.readlinkSync(join(home, folder, "skills/god"))).toBe(join(data, "skills/god"));
  }
  expect(fs.readdirSync(home).sort()).toEqual([".agents", ".cursor", ".local", "work"]);
  expect(tree(join(home, ".local/bin"))).toEqual([
    "drover",
    "herd-dispatch",
    "herd-tower",
    "herdr-agent-team",
    "teamlead.sh",
  ]);
  const before = [tree(home), read(data, ".installed")];
  expect(await make(["install"], { CLAUDE_CONFIG_DIR: join(home, "work") })).toEqual(first);
  expect([tree(home), read(data, ".installed")]).toEqual(before);
});

test("uninstalling removes exactly what was added", async () => {
  for (const path of [
    ".local/state/drover/ledger.db",
    ".config/teamlead/config.json",
    ".claude/skills/own/a",
  ])
    writeWhole(join(home, path), "mine");
  fs.mkdirSync(join(home, ".agents"));
  const before = tree(home);
  await make(["install"]);
  await make(["uninstall"]);
  expect(tree(home)).toEqual(before);
  expect((await make(["uninstall"])).stdout).toContain("not installed");
});

test("a skill or a command that it did not install survives both ways", async () => {
  writeWhole(join(home, ".claude/skills/god/SKILL.md"), "mine");
  writeWhole(join(home, ".local/bin/herd-tower"), "mine");
  fs.symlinkSync("/nowhere", join(home, ".claude/skills/herdr-dispatch"));
  const { stdout, stderr } = await must(sh());
  expect(stderr.match(/^Kept /gm)).toHaveLength(3);
  expect(stdout).toContain(".claude/skills: herdr-orchestration herdr-teamlead\n");
  fs.rmSync(join(home, ".agents/skills/god"));
  fs.symlinkSync(join(home, ".claude/skills/god"), join(home, ".agents/skills/god"));
  writeWhole(join(data, "skills/god/notes.md"), "mine");
  await must(sh("--uninstall"));
  for (const path of [".agents/skills/god/SKILL.md", ".local/bin/herd-tower"])
    expect(read(home, path)).toBe("mine");
  expect(fs.readlinkSync(join(home, ".claude/skills/herdr-dispatch"))).toBe("/nowhere");
  expect(tree(data)).toEqual(["skills", "skills/god", "skills/god/notes.md"]);
});

test("it refuses a folder that holds somebody else's files, and changes nothing", async () => {
  writeWhole(join(data, "skills/god/SKILL.md"), "mine");
  const before = tree(home);
  expect(await sh()).toMatchObject({
    exit: 1,
    stderr: expect.stringContaining("god/SKILL.md was not installed"),
  });
  expect(tree(home)).toEqual(before);
});

test("an upgrade replaces files without writing to them, and drops what is no longer shipped", async () => {
  writeWhole(join(source, "skills/old/references/a.md"), "one");
  await must(sh());
  const inUse = fs.openSync(pathOf("herd-tower", data), "r");
  fs.rmSync(join(source, "skills/old"), { recursive: true });
  writeExecutable(pathOf("herd-tower", source), "#!/bin/sh\necho two\n");
  await must(sh());
  expect(fs.readFileSync(inUse, "utf8")).toContain("one");
  fs.closeSync(inUse);
  expect((await run([join(home, ".local/bin/herd-tower")])).stdout).toBe("two\n");
  expect(tree(home).filter((path) => /\bold\b|incoming/.test(path))).toEqual([]);
});

test("an upgrade that cannot copy a file leaves the old version whole", async () => {
  await must(sh());
  const before = tree(home);
  for (const skill of SKILLS) writeWhole(join(source, "skills", skill, "SKILL.md"), "two");
  const full = `#!/bin/sh\n[ ! -e "$0.used" ] || exit 1\n: >"$0.used"\nexec /bin/cp "$@"\n`;
  writeExecutable(join(dir, "bin/cp"), full);
  expect((await sh()).exit).toBe(1);
  expect(tree(home)).toEqual(before);
  for (const skill of SKILLS) expect(read(data, "skills", skill, "SKILL.md")).toBe("one");
});

test("PREFIX moves the files and the commands, and that copy can remove itself", async () => {
  await make(["install", "PREFIX=~/my tools"]);
  const folder = join(home, "my tools/share/drover");
  expect(fs.realpathSync(join(home, "my tools/bin/herd-tower"))).toBe(pathOf("herd-tower", folder));
  expect(fs.realpathSync(join(home, ".claude/skills/god"))).toBe(join(folder, "skills/god"));
  await must(run(["sh", join(folder, "install.sh"), "--uninstall"]));
  expect(tree(home)).toEqual([]);
});

test("DESTDIR stages a package, whose paths are the final ones", async () => {
  const staged = join(dir, "pkg");
  const where = [`DESTDIR=${staged}`, `PREFIX=${dir}/usr`];
  await make(["install", ...where]);
  const final = join(dir, "usr/share/drover");
  expect(fs.readlinkSync(join(staged, dir, "usr/bin/herd-tower"))).toBe(pathOf("herd-tower", final));
  expect(read(staged, final, ".installed")).not.toContain(staged);
  expect([tree(home), fs.existsSync(join(dir, "usr"))]).toEqual([[], false]);
  await make(["uninstall", ...where]);
  expect(tree(staged)).toEqual([]);
});

test("a project's install stays inside it, and out of its git status", async () => {
  const [repo, project] = [join(dir, "repo"), join(dir, "repo/my [app]")];
  fs.mkdirSync(project, { recursive: true });
  await must(run(["git", "init", repo]));
  writeWhole(join(repo, ".git/info/exclude"), "*.log");
  await make(["install", `PROJECT=${project}`]);
  await make(["install", `PROJECT=${project}`]);
  for (const folder of [".claude", ".agents"])
    expect(read(project, folder, "skills/god/SKILL.md")).toBe("one");
  expect((await run(["git", "-C", repo, "status", "--porcelain"])).stdout).toBe("");
  await make(["uninstall", `PROJECT=${project}`]);
  expect([tree(home), tree(project), read(repo, ".git/info/exclude")]).toEqual([[], [], "*.log\n"]);
});

test("two worktrees of a repository are ignored independently", async () => {
  const git = (...args) => must(run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", ...args]));
  await git("init", "one");
  await git("-C", "one", "commit", "--allow-empty", "-m", "First");
  await git("-C", "one", "worktree", "add", "../two");
  for (const project of ["one", "two"]) await must(sh("--project", project));
  await must(sh("--project", "one", "--uninstall"));
  expect((await git("-C", "two", "status", "--porcelain")).stdout).toBe("");
});

test("installing again mends the links of a project that has moved", async () => {
  fs.mkdirSync(join(dir, "before"));
  await must(sh("--project", "before"));
  fs.renameSync(join(dir, "before"), join(dir, "after"));
  await must(sh("--project=after/"));
  expect(read(dir, "after/.claude/skills/god/SKILL.md")).toBe("one");
});

test("a checkout that sits where the install goes is linked, and never removed", async () => {
  fs.cpSync(source, data, { recursive: true });
  const before = tree(home);
  await must(run(["sh", join(data, "install.sh")]));
  expect(read(home, ".claude/skills/god/SKILL.md")).toBe("one");
  await must(run(["sh", join(data, "install.sh"), "--uninstall"]));
  expect(tree(home)).toEqual(before);
});

test("bad arguments and unusable binaries are named, and nothing is written", async () => {
  const refusal = (exit, text) => ({ exit, stderr: expect.stringContaining(text) });
  expect(await sh("--force")).toMatchObject(refusal(2, '"--force"'));
  expect(await sh("--prefix", "--uninstall")).toMatchObject(refusal(2, "--prefix needs a folder"));
  expect(await sh("--prefix", "a\nb")).toMatchObject(refusal(2, "line break"));
  expect(await sh("--project", "absent")).toMatchObject(refusal(2, "absent is not a folder"));
  writeExecutable(pathOf("teamlead.sh", source), "#!/bin/sh\nexit 126\n");
  expect(await sh()).toMatchObject(refusal(1, "do not run on"));
  fs.rmSync(pathOf("teamlead.sh", source));
  expect(await sh()).toMatchObject(refusal(1, "holds no binaries"));
  expect(tree(home)).toEqual([]);
});
