import { expect } from "bun:test";
import { seeded } from "../fixtures/crash/random.ts";
import { signal } from "../fixtures/harness/processes.ts";
import { scene } from "../fixtures/harness/scene.ts";
import { JudgedRound } from "../fixtures/round/judged.ts";

const SEED = process.env.SEED ?? "1";
const LANDINGS = Number(process.env.LANDINGS ?? 12);
/** A repository to land on in place of an empty one, and a check of its own. */
const { PROJECT, PROJECT_CHECK } = process.env;
/** Each change claims a name in a file of its own. Two that claim one name merge cleanly, and break the base. */
const CHECK = 'test -z "$(cat claims/* | sort | uniq -d)"';
const LANES = 2;

async function claimsAt(repo, commit) {
  return (await repo.git("grep", "-h", "", commit, "--", "claims")).split("\n");
}

scene(
  `${LANDINGS} landings beside a colleague, clashes and kills never leave the base red (seed ${SEED})`,
  async (stage) => {
    const { repo } = stage;
    const random = seeded(SEED);
    if (PROJECT) {
      await repo.git("fetch", "--quiet", PROJECT, "HEAD");
      await repo.git("reset", "--quiet", "--hard", "FETCH_HEAD");
    }
    const first = await repo.commit({ "claims/first": "0\n" });
    await repo.git("push", "--quiet", "--force", "origin", "main");
    const checks = [CHECK, ...(PROJECT_CHECK ? [PROJECT_CHECK] : [])].flatMap((check) => ["--check", check]);
    await stage.run("teamlead.sh", ["repo", ...checks]);
    const count = { begun: 0, landed: 0, rejected: 0, kills: 0, colleague: 0 };

    /** Commits a change that passes on the base of this moment. It takes one of the lowest free names. */
    async function change(clone, file) {
      await clone.git("fetch", "--quiet", "origin", "main");
      await clone.git("checkout", "--quiet", "--detach", "FETCH_HEAD");
      const taken = await claimsAt(clone, "HEAD");
      const free = Array.from({ length: taken.length + 6 }, (_, at) => `${at}`).filter(
        (name) => !taken.includes(name),
      );
      return await clone.commit({ [`claims/${file}`]: `${random.pick(free.slice(0, 6))}\n` });
    }

    async function cloneAs(name) {
      await repo.git("clone", "--quiet", repo.origin, `${stage.dir}/${name}`);
      return repo.at(`${stage.dir}/${name}`);
    }

    async function release(branch) {
      for (;;) {
        const command = stage.start("teamlead.sh", ["release", "--branch", branch]);
        const killer =
          random.fraction() < 0.5 && setTimeout(() => signal(-command.pid, "SIGKILL"), random.below(1500));
        const result = await command.done;
        clearTimeout(killer);
        if (result.stdout === "" && result.stderr === "") count.kills++;
        else if (result.exit !== 4) return result.json;
      }
    }

    const merged = [];
    async function lane(number) {
      const clone = await cloneAs(`developer-${number}`);
      while (count.landed < LANDINGS) {
        const file = `task-${++count.begun}`;
        const round = new JudgedRound(stage, `feat/${file}`);
        round.sha = await change(clone, file);
        await clone.git("push", "--quiet", "origin", `HEAD:refs/heads/feat/${file}`);
        round.passAll();
        const { state, reason } = await release(`feat/${file}`);
        expect(["merged", "repair"], reason).toContain(state);
        count[state === "merged" ? "landed" : "rejected"]++;
        if (state === "merged") merged.push(`claims/${file}`);
      }
    }

    let isOver = false;
    async function colleague() {
      const clone = await cloneAs("colleague");
      while (!isOver) {
        await Bun.sleep(random.below(PROJECT_CHECK ? 20_000 : 6000));
        await change(clone, `colleague-${count.colleague}`);
        // A push that is refused has lost a race, and the colleague starts again from the new tip.
        if ((await stage.run("git", ["push", "origin", "HEAD:main"], { cwd: clone.path })).exit === 0)
          count.colleague++;
      }
    }

    const lanes = Promise.all(Array.from({ length: LANES }, (_, number) => lane(number)));
    await Promise.all([colleague(), lanes.finally(() => (isOver = true))]);

    const origin = repo.at(repo.origin);
    const commits = (await origin.git("rev-list", `${first}..main`)).split("\n");
    for (const commit of commits) {
      const claims = await claimsAt(origin, commit);
      expect(new Set(claims).size, commit).toBe(claims.length);
    }
    expect(commits).toHaveLength(count.landed + count.colleague);
    const files = (await origin.git("ls-tree", "-r", "--name-only", "main", "claims")).split("\n");
    expect(files.filter((file) => file.includes("task-")).sort()).toEqual(merged.sort());
    console.log(count);
  },
  { timeoutMs: 60_000 + LANDINGS * 30_000 },
);
