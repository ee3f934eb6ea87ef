import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { RELEASED_COMMIT, releasedProgram, releasedSource } from "../fixtures/harness/released.ts";
import type { Stage, StageOptions } from "../fixtures/harness/stage.ts";
import { Backlog } from "../fixtures/work/backlog.ts";
import { HIRE, Round, WAIT, WORKING } from "../fixtures/work/round.ts";
import { Samples } from "./samples.ts";
import { comparisons, millis, table } from "./table.ts";
import { HERDR, now, onTrack, range } from "./track.ts";

const TASKS = Number(process.env.TASKS ?? 30);
/** That side takes about four times as long as the other. */
const WITH_RELEASED = process.env.RELEASED !== "no";
const CHECK = ["repo", "--check", "sh test.sh"];
/** Runs a scripted worker's job after 6 s for a build, and 2 s for any other turn. The prompt is the last word. */
const PACE = `for prompt; do :; done; brief=\${prompt#*Read }
  if grep -q '^- Mode: implement' "\${brief%% *}"; then sleep 6; else sleep 2; fi; exec "$@"`;

function paced(options: StageOptions): StageOptions {
  const work = options.agents?.turn as string[];
  return {
    ...options,
    herdr: HERDR,
    agents: { provisionalMs: 0, turnMs: 0, turn: ["sh", "-c", PACE, "sh", ...work] },
  };
}

interface Turn {
  from: number;
  to: number;
}

/** Each worker's turns, by its own log. */
function turnsOn({ agents }: Stage): Turn[][] {
  return agents.launches().map(({ nth }) => {
    const timesOf = (wanted: string): number[] =>
      agents.events(nth).flatMap(({ type, at }) => (type === wanted ? at : []));
    const ends = timesOf("finish");
    return timesOf("prompt").map((from, at) => ({ from, to: ends[at] ?? from }));
  });
}

const sum = (values: number[]): number => values.reduce((total, each) => total + each, 0);

/** The released driver holds three workers for a task, so with three it takes the tasks one by one. */
async function timeReleased(): Promise<number> {
  const source = await releasedSource();
  const folder = join(source, "skills/herdr-teamlead");
  mkdirSync(folder, { recursive: true });
  copyFileSync(await releasedProgram("scripts/teamlead.ts", "teamlead.sh"), join(folder, "teamlead.sh"));
  // It runs on its own fixtures, since today's mock of GitHub no longer answers its calls.
  const harness: { Stage: typeof Stage } = await import(join(source, "fixtures/harness/stage.ts"));
  const work: { Round: typeof Round; WORKING: StageOptions } = await import(
    join(source, "fixtures/work/round.ts")
  );
  const stage = await harness.Stage.open(paced(work.WORKING));
  try {
    const round = await work.Round.open(stage);
    await stage.run("teamlead.sh", CHECK);
    const began = now();
    for (const at of range(TASKS))
      await round.reach(
        "finished",
        await round.task("start", round.taskFile([], `t${at}.sh`), ...HIRE, ...WAIT),
      );
    return now() - began;
  } finally {
    await stage.close();
  }
}

export async function timeBacklog(): Promise<string> {
  const { began, ended, turns } = await onTrack(paced(WORKING), async (track) => {
    const { stage } = track;
    await Round.open(stage);
    await stage.run("teamlead.sh", CHECK);
    const files = new Backlog(stage).files(Object.fromEntries(range(TASKS).map((at) => [`t${at}.sh`, {}])));
    return {
      ...(await track.run("teamlead.sh task run --timeout 1h", ...HIRE, ...files)),
      turns: turnsOn(stage),
    };
  });
  const ms = ended - began;
  const share = (part: (own: Turn[]) => number): number => sum(turns.map(part)) / turns.length;
  const working = share((own) => sum(own.map(({ from, to }) => to - from)));
  const gapsIn = (own: Turn[]): number[] => own.slice(1).map(({ from }, at) => from - (own[at]?.to ?? from));
  const gaps = new Samples();
  for (const gap of turns.flatMap(gapsIn)) gaps.add("gap", gap);
  const lastEnd = Math.max(...turns.flat().map(({ to }) => to));
  const job = `${TASKS} tasks on three workers`;
  return [
    comparisons([
      { job, ms, baseline: "A third of the workers' own time", baselineMs: working, target: 1.2 },
      ...(WITH_RELEASED
        ? [{ job, ms, baseline: `Commit ${RELEASED_COMMIT}`, baselineMs: await timeReleased(), target: 0.4 }]
        : []),
    ]),
    table(
      ["Where a worker's time goes", "Mean"],
      [
        ["Launch, and the first worktree", millis(share((own) => (own[0]?.from ?? began) - began))],
        ["Its own turns", millis(working)],
        [`Between turns (median ${millis(gaps.quantile("gap"))})`, millis(share((own) => sum(gapsIn(own))))],
        ["Idle while the others end", millis(share((own) => lastEnd - (own.at(-1)?.to ?? began)))],
        ["The last merge and clean-up", millis(ended - lastEnd)],
      ],
    ),
  ].join("\n\n");
}
