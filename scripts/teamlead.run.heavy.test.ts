import { expect } from "bun:test";
import { seeded } from "../fixtures/crash/random.ts";
import { scene } from "../fixtures/harness/scene.ts";
import { Backlog } from "../fixtures/work/backlog.ts";
import { ONE_PORT_EACH, PROJECT } from "../fixtures/work/project.ts";
import { WORK, WORKING } from "../fixtures/work/round.ts";

const LONG = { ...WORKING, files: { ...PROJECT, ...ONE_PORT_EACH }, timeoutMs: 1_500_000 };
const KILLS = 50;

/** Ten depend on others, six edit the same line, five are rejected at first, and three clash only when merged. */
const ITEMS = Object.fromEntries(
  Array.from({ length: 30 }, (_, at) => {
    const slips = [at % 5 !== 0 && "alone", at % 6 === 1 && "bug", [1, 4, 7].includes(at) && "clash"].filter(
      Boolean,
    );
    const after = at % 3 === 2 ? [`t${at - 1}.sh`, ...(at > 6 ? [`t${at - 6}.sh`] : [])] : [];
    return [`t${at}.sh`, { slips, after }];
  }),
);

const teamOf = (size) => Array.from({ length: size }, (_, at) => (at % 3 === 1 ? "codex" : "claude")).join();

async function expectAllLanded(backlog, { exit, stdout }) {
  expect(exit, stdout).toBe(0);
  const landed = await backlog.landed();
  expect(landed.toSorted()).toEqual(Object.keys(ITEMS).toSorted());
  for (const [script, { after }] of Object.entries(ITEMS))
    for (const earlier of after) expect(landed.indexOf(earlier)).toBeLessThan(landed.indexOf(script));
  expect(await backlog.violations()).toEqual([]);
  const fixes = await Promise.all(
    backlog.seats().flatMap(({ mode, path }) => (mode === "fix" ? Bun.file(path).text() : [])),
  );
  for (const cause of ["conflicts with", "centuries too", "a port is taken"])
    expect(fixes.join()).toContain(cause);
}

for (const size of [3, 12]) {
  scene(
    `30 tasks with dependencies, conflicts and rejected changes land on ${size} workers from one call`,
    async (stage) => {
      const backlog = await Backlog.checked(stage);
      const done = await backlog.task(
        "run",
        ...backlog.files(ITEMS),
        "--hire",
        teamOf(size),
        "--timeout",
        "20m",
      );
      await expectAllLanded(backlog, done);
      expect(new Set(backlog.seats().map(({ agent }) => agent)).size).toBe(size);
      expect(done.stdout.length).toBeLessThan(8000);
    },
    LONG,
  );
}

scene(
  `the same run survives ${KILLS} kills, a Herdr restart and a spent quota`,
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    const random = seeded(process.env.SEED ?? 1);
    stage.script({ kind: "codex" }, { turns: [{}, {}, {}, { turn: "limit" }] });
    const args = ["task", "run", ...backlog.files(ITEMS), "--hire", teamOf(3), "--timeout", "20m"];
    for (let kills = 1; kills <= KILLS; kills++) {
      const running = stage.start("teamlead.sh", args);
      const ended = await Promise.race([running.done, Bun.sleep(50 + random.below(1200))]);
      expect(ended?.stdout).toBeUndefined();
      await running.kill("SIGKILL");
      if (kills === KILLS / 2) await stage.server.restart();
    }
    await expectAllLanded(backlog, await stage.run("teamlead.sh", args));
    const events = stage.agents.launches().flatMap(({ nth }) => stage.agents.events(nth));
    expect(events.filter(({ type }) => type === "limit")).toHaveLength(1);
    expect(stage.agents.launches().length).toBeGreaterThan(4);
  },
  { ...LONG, agents: { turn: WORK, turnMs: 0, reportsSession: true } },
);
