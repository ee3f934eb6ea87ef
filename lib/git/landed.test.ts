import { expect } from "bun:test";
import { scene } from "../../fixtures/harness/scene.ts";
import { BRANCH, JudgedRound } from "../../fixtures/round/judged.ts";

/** Calls a function of this folder in the stage's environment, where gh is the scripted one. */
async function call(stage, file, name, argument) {
  const module = JSON.stringify(`${import.meta.dir}/${file}`);
  const code = `console.log(JSON.stringify(await require(${module}).${name}(${JSON.stringify(argument)})))`;
  return (await stage.run(process.execPath, ["--eval", code])).json;
}

for (const method of ["merge", "squash", "rebase"]) {
  scene(
    `work that gh failed after landing by ${method} has landed, and a later commit has not`,
    async (stage) => {
      const { repo } = stage;
      const round = await JudgedRound.open(stage);
      const sha = await round.push({ "more.txt": "more\n" });
      const place = { checkout: repo.path, slug: "acme/app", branch: BRANCH };
      const verdict = async (at) =>
        (await call(stage, "pull-request.ts", "prVerdict", { ...place, sha: at })).state;
      const landed = (at, known = place) =>
        call(stage, "landed.ts", "hasLanded", { ...known, sha: at, base: "origin/main" });
      round.github.set({ failsAfterMerge: true, prChecks: [{ name: "unit", state: "success" }] });
      round.openPullRequest();
      expect([await verdict(sha), await verdict("0".repeat(40)), await landed(sha)]).toEqual([
        "ready",
        "moved",
        false,
      ]);

      expect((await stage.run("gh", ["pr", "merge", `--${method}`, "--match-head-commit", sha])).exit).toBe(
        1,
      );
      await repo.git("fetch", "origin");
      expect([await verdict(sha), await landed(sha, { checkout: repo.path })]).toEqual(["merged", true]);
      const later = await repo.commit({ "later.txt": "later\n" });
      expect([await verdict(later), await landed(later)]).toEqual(["none", false]);

      // Once the base has rewritten the same lines, only the pull request shows that they had landed.
      await repo.git("switch", "--detach", "origin/main");
      await repo.commit({ "more.txt": "rewritten\n" });
      await repo.git("push", "origin", "HEAD:main");
      expect(await landed(sha)).toBe(true);
    },
  );
}
