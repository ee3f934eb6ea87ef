import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { HIRE, Round, WAIT, WORKING } from "../fixtures/work/round.ts";

/** Passes on the base, and with any one new script. */
const ONE_SCRIPT =
  'test "$(ls *.sh | wc -l)" -le 3 || test -e CHANGELOG.md || { echo too many scripts; exit 1; }\n';
const NOTE_RUN = 'git rev-parse "HEAD^{tree}" >> "$HOME/runs"';

const store = (stage, ...flags) => stage.run("teamlead.sh", ["repo", ...flags]);
const runs = (stage) => readFileSync(join(stage.home, "runs"), "utf8").trim().split("\n");
const onBase = (stage, ...args) => stage.repo.at(stage.repo.origin).git(...args);

async function colleaguePushes(stage, files) {
  const clone = stage.repo.at(join(stage.dir, `colleague-${crypto.randomUUID()}`));
  await stage.repo.git("clone", "--quiet", stage.repo.origin, clone.path);
  const sha = await clone.commit(files);
  await clone.git("push", "--quiet");
  return sha;
}

scene(
  "checks start at the developer's report; a base that moves is checked again, and costs a fix round only if that fails",
  async (stage) => {
    const round = new Round(stage);
    await store(stage, "--check", `${NOTE_RUN}; sh test.sh`);
    const built = await round.start();
    await eventually(() => runs(stage));
    expect(round.roles()).toEqual(["developer"]);
    const verified = await round.run(built.json.next);

    const tip = await colleaguePushes(stage, {
      "tests/no-leap.sh":
        "test ! -e leap.sh || test -e CHANGELOG.md || { echo leap.sh is not announced; exit 1; }\n",
    });
    const mended = await round.run(verified.json.next);
    expect(mended.json).toMatchObject({ state: "built", fix_rounds: 1 });
    expect(await round.lastBrief("developer")).toMatch(
      new RegExp(`merged with origin/main at ${tip}[\\s\\S]*leap.sh is not announced`),
    );
    expect(await onBase(stage, "rev-parse", "main")).toBe(tip);

    const again = await round.run(mended.json.next);
    await colleaguePushes(stage, { "notes.txt": "harmless\n" });
    expect((await round.run(again.json.next)).json.state).toBe("merged");
    expect(round.agentsIn("reviewer")).toHaveLength(2);
    const landed = await onBase(stage, "rev-parse", "main^{tree}");
    expect(runs(stage).filter((tree) => tree === landed)).toHaveLength(1);
  },
  WORKING,
);

scene(
  "of two tasks that pass alone and fail together, one lands and the other gets a fix round",
  async (stage) => {
    const round = new Round(stage);
    await store(stage, "--check", "sh test.sh");
    await colleaguePushes(stage, {
      "tests/count.sh": ONE_SCRIPT,
      ".gitattributes": "README.md merge=union\n",
    });
    await stage.repo.git("pull", "--quiet");
    const verified = [];
    for (const script of ["leap.sh", "skip.sh"])
      verified.push(
        await round.reach(
          "verified",
          await round.task("start", round.taskFile([], script), ...HIRE, ...WAIT),
        ),
      );
    const results = await Promise.all(verified.map(({ json }) => round.run(json.next)));
    expect(results.map(({ json }) => json.state).sort()).toEqual(["built", "merged"]);
    expect(await round.lastBrief("developer")).toContain("too many scripts");
    expect((await onBase(stage, "ls-tree", "--name-only", "main")).match(/leap|skip/g)).toHaveLength(1);
  },
  WORKING,
);

scene(
  "a branch that conflicts when its developer reports goes back before any judge is seated",
  async (stage) => {
    const round = new Round(stage);
    await store(stage, "--setup", 'until [ -e "$HOME/go" ] || [ ! -d "$HOME" ]; do sleep 0.1; done');
    const started = await round.task("start", round.taskFile(), ...HIRE, "--wait", "--timeout", "0.1");
    await colleaguePushes(stage, { "README.md": "# Almanac\n\nRewritten.\n" });
    stage.write("home/go", "");
    const built = await round.reach("built", started.exit === 4 ? await round.task("wait") : started);
    expect([built.json.fixing, round.roles()]).toEqual([
      expect.stringContaining("conflicts with origin/main"),
      ["developer", "developer"],
    ]);
  },
  WORKING,
);

scene(
  "with no evidence nothing merges, a red base blames no branch, and a flaky check costs no fix round",
  async (stage) => {
    const round = new Round(stage);
    const built = await round.start();
    expect(built.json.checks).toContain("nothing will merge");
    const stopped = await round.run((await round.run(built.json.next)).json.next);
    expect([stopped.exit, stopped.json.state, stopped.json.reason]).toEqual([
      3,
      "no_evidence",
      expect.stringContaining("--no-checks"),
    ]);

    await store(
      stage,
      "--check",
      'test ! -e broken || { echo broken on purpose; exit 1; }; ! mkdir "$HOME/flake"',
    );
    await colleaguePushes(stage, { broken: "" });
    const red = await round.run(stopped.json.next);
    expect([red.exit, red.json.state, red.json.reason]).toEqual([
      3,
      "base_red",
      expect.stringMatching(/origin\/main is red by itself[\s\S]*broken on purpose/),
    ]);

    await stage.repo.git("pull", "--quiet");
    await stage.repo.git("revert", "--no-edit", "HEAD");
    await stage.repo.git("push", "--quiet");
    // The files are the branch's own again, which have not been checked yet.
    const merged = await round.run(red.json.next);
    expect(merged.json).toMatchObject({ state: "merged", reason: expect.stringContaining("flaky") });
    expect(round.agentsIn("developer")).toHaveLength(1);
  },
  WORKING,
);

scene(
  "on GitHub, CI that is red on the base too blames no branch, and a merge onto a newer base is checked at once",
  async (stage) => {
    const round = await Round.open(stage);
    await store(stage, "--check", "sh test.sh");
    const failing = [{ name: "test", state: "failure" }];
    round.github.set({ prChecks: failing, checks: { [await onBase(stage, "rev-parse", "main")]: failing } });
    const verified = await round.reach("verified", await round.start());
    const red = await round.run(verified.json.next);
    expect([red.exit, red.json.state]).toEqual([3, "base_red"]);

    round.github.set({ prChecks: [{ name: "test", state: "success" }], checks: {}, hasMergeQueue: true });
    await round.waitFor("merge queue");
    await colleaguePushes(stage, { "tests/no-leap.sh": "test ! -e leap.sh\n" });
    round.github.runQueue();
    const merged = await round.task("wait");
    expect([merged.exit, merged.json.state, merged.json.reason]).toEqual([
      3,
      "merged_red",
      expect.stringContaining("not what was checked"),
    ]);
    expect((await round.run(merged.json.next)).json).toMatchObject({
      state: "finished",
      outcome: expect.stringContaining("`sh test.sh` failed"),
    });
  },
  WORKING,
);
