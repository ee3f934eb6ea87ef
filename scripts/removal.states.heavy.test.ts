import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { seeded } from "../fixtures/crash/random.ts";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { scene } from "../fixtures/harness/scene.ts";
import { spawnTeam } from "../fixtures/team/team.ts";
import { PROJECT } from "../fixtures/work/project.ts";
import { HIRE, Round, WAIT, WORKING } from "../fixtures/work/round.ts";
import {
  applyState,
  prepareForStates,
  STATE_FILES,
  STATES,
  survivingText,
} from "../fixtures/worktrees/states.ts";

const OPTIONS = { files: { ...PROJECT, ...STATE_FILES }, timeoutMs: 600_000 };
const SEED = process.env.SEED ?? "1";
const ROUNDS = Number(process.env.ROUNDS ?? 4);

scene(
  "each state alone keeps its worktree, or ends in the trash or under a ref",
  async (stage) => {
    await prepareForStates(stage);
    for (const [at, [name, { fate, why }]] of Object.entries(STATES).entries()) {
      const [worktree, marker] = [`${stage.home}/.worktrees/${at}`, `marker${at}x`];
      expect((await stage.run("provision-worktree.sh", [".", `fix-${at}`, worktree])).exit).toBe(0);
      await applyState(stage, worktree, name, marker);
      const { stdout, stderr } = await stage.run("herd-dispatch", ["remove-worktree", worktree]);
      expect([name, existsSync(worktree), stdout.includes('"trash"')], stderr).toEqual([
        name,
        fate === "kept",
        fate === "trash",
      ]);
      expect(stderr).toContain(why ?? "");
      expect((await survivingText(stage, worktree))[fate], name).toContain(marker);
    }
  },
  OPTIONS,
);

/** Each makes a worktree in one workflow, and gives it with that workflow's clean-up. */
const WORKFLOWS = {
  "stop --remove-worktree": async (stage, name) => {
    const { worktree } = await enveloped(stage, "herd-dispatch").ok(
      `handoff --kind claude --name ${name} --worktree --message Go`,
    );
    return [
      worktree,
      () => stage.run("herd-dispatch", ["stop", "--name", name, "--yes", "--remove-worktree"]),
    ];
  },
  "kill --remove-worktrees": async (stage, name) => {
    const team = await spawnTeam(stage, { [name]: { worktree: true, branch: name } }, { name });
    return [team.path("worktrees", name), () => team.run("kill", "--remove-worktrees")];
  },
  "task abandon": (stage, name, round) => task(stage, name, round, "built", "abandon"),
  "task finish": (stage, name, round) => task(stage, name, round, "merged", "finish"),
};

async function task(stage, name, round, state, verb) {
  const { json } = await round.reach(
    state,
    await round.task("start", round.taskFile([], `${name}.sh`), ...HIRE, ...WAIT),
  );
  return [`${stage.home}/.worktrees/app-${json.task}`, () => round.task(verb, json.task)];
}

for (const [workflow, open] of Object.entries(WORKFLOWS)) {
  const isGated = workflow.startsWith("task");
  scene(
    `${workflow} loses no marker from random mixes of states (seed ${SEED})`,
    async (stage) => {
      await prepareForStates(stage);
      const round = isGated && (await Round.open(stage));
      const random = seeded(`${SEED} ${workflow}`);
      for (let turn = 0; turn < ROUNDS; turn++) {
        const [worktree, cleanUp] = await open(stage, `job${turn}`, round);
        // One state that keeps the worktree would hide what happens to the others, so most mixes have none.
        const chance = (fate) => (fate !== "kept" ? 0.4 : turn % 3 === 2 ? 0.15 : 0);
        const mix = Object.keys(STATES).filter((name) => random.fraction() < chance(STATES[name].fate));
        const markerOf = (name) => `marker${turn}x${mix.indexOf(name)}x`;
        for (const name of mix) await applyState(stage, worktree, name, markerOf(name));
        const missing = async () => {
          const found = Object.values(await survivingText(stage, worktree)).join();
          return mix.filter((name) => !found.includes(markerOf(name)));
        };
        expect(await missing(), "before the clean-up").toEqual([]);
        const { stdout, stderr } = await cleanUp();
        expect(await missing()).toEqual([]);
        expect(existsSync(worktree), `${mix}\n${stdout}${stderr}`).toBe(
          mix.some((name) => STATES[name].fate === "kept"),
        );
      }
    },
    { ...(isGated && WORKING), ...OPTIONS },
  );
}
