import { expect } from "bun:test";
import { rmSync } from "node:fs";
import { GITHUB } from "../fixtures/forges/github.ts";
import { BARE_ORIGIN, NETWORK_REMOTE, NO_REMOTE } from "../fixtures/forges/plain.ts";
import { siteScene } from "../fixtures/forges/site.ts";
import { mergesTask, proposesFromFork, working } from "../fixtures/forges/task-suite.ts";
import { Round } from "../fixtures/work/round.ts";

mergesTask(NO_REMOTE);
mergesTask(BARE_ORIGIN);
proposesFromFork(GITHUB);

siteScene(
  working(NO_REMOTE),
  "a conflict is mended, and the person's file in the way stops the merge",
  async (stage) => {
    const round = new Round(stage);
    await stage.run("teamlead.sh", ["repo", "--check", "true"]);
    expect((await round.task("start", "7")).json.error).toBe("no_forge");
    const verified = await round.reach("verified", await round.start());
    await stage.repo.commit({ "README.md": "# Rewritten\n" });
    const built = await round.run(verified.json.next);
    expect(built.json.fixing).toContain("conflicts with main");

    const mine = stage.write("app/leap.sh", "Mine\n");
    const stopped = await round.run((await round.reach("verified", built)).json.next);
    expect([stopped.exit, stopped.json.state, await Bun.file(mine).text()]).toEqual([
      3,
      "merge_refused",
      "Mine\n",
    ]);
    rmSync(mine);
    // Only a command that drives the task merges.
    expect((await round.task("finish")).json.error).toBe("not_finished");
    expect((await round.run(stopped.json.next)).json.state).toBe("merged");
  },
);

siteScene(
  working(NETWORK_REMOTE),
  "it needs permission, and lands only once that is stored",
  async (stage) => {
    const { repo } = stage;
    const round = new Round(stage);
    await stage.run("teamlead.sh", [
      "repo",
      "--forget",
      "permission",
      "--forget",
      "land-directly",
      "--check",
      "true",
    ]);
    expect((await round.start()).json).toMatchObject({
      state: "needs_permission",
      message: expect.stringContaining("git.example.com"),
    });
    const ready = await round.reach("branch_ready", await round.start([], "--permission", "Push the branch"));
    expect(ready.json).not.toHaveProperty("or");
    expect(await repo.git("ls-remote", "origin", "main")).toStartWith(await repo.git("rev-parse", "main"));

    await repo.git("remote", "set-url", "origin", repo.origin);
    expect((await round.task("wait")).json.error).toBe("origin_changed");
    await repo.git("remote", "set-url", "origin", "git@git.example.com:group/team/app.git");
    await stage.run("teamlead.sh", ["repo", "--land-directly"]);
    const merged = await round.task("wait");
    expect(await repo.git("ls-remote", "origin", "main")).toStartWith(merged.json.commit);
  },
);
