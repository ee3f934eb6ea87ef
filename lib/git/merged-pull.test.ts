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
    `work that gh failed after landing by ${method} is merged, and a later commit has not`,
    async (stage) => {
      const { repo } = stage;
      const round = await JudgedRound.open(stage);
      const sha = await round.push({ "more.txt": "more\n" });
      const place = { checkout: repo.path, slug: "acme/app", branch: BRANCH };
      const verdict = async (at) =>
        (await call(stage, "pull-request.ts", "prVerdict", { ...place, sha: at })).state;
      round.github.set({ failsAfterMerge: true, prChecks: [{ name: "unit", state: "success" }] });
      round.openPullRequest();
      expect([await verdict(sha), await verdict("0".repeat(40))]).toEqual(["ready", "moved"]);

      expect((await stage.run("gh", ["pr", "merge", `--${method}`, "--match-head-commit", sha])).exit).toBe(
        1,
      );
      expect(await verdict(sha)).toBe("merged");
      expect(await verdict(await repo.commit({ "later.txt": "later\n" }))).toBe("none");
    },
  );
}
