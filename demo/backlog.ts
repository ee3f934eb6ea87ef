import { eventually } from "../fixtures/harness/eventually.ts";
import type { Stage, StageOptions } from "../fixtures/harness/stage.ts";
import { ONE_PORT_EACH, PROJECT, type Slip, taskText } from "../fixtures/work/project.ts";
import { WORK } from "../fixtures/work/round.ts";

/** Each task's script, and what its scripted developer does wrong. */
const TASKS: Record<string, Slip> = { api: "clash", web: "clash", leap: "bug", julian: "question" };

/** Turns last long enough to be seen. */
export const DEMO_STAGE: StageOptions = {
  files: { ...PROJECT, ...ONE_PORT_EACH },
  agents: { turn: WORK, turnMs: 700 },
};

/** Leaves the repository with no remote, writes the task files beside it, and gives their paths from there. */
export async function prepareBacklog(stage: Stage): Promise<string[]> {
  await stage.repo.git("remote", "remove", "origin");
  return Object.entries(TASKS).map(([name, slip]) => {
    stage.write(`tasks/${name}.md`, taskText(["alone", slip], `${name}.sh`));
    return `../tasks/${name}.md`;
  });
}

/** Gives the name of the task that has a question, once `drover status` lists one. */
export function questionAsked(stage: Stage): Promise<string> {
  const asker = async (): Promise<string | undefined> => {
    await Bun.sleep(500);
    const { needs_you } = (await stage.run("drover", ["status", "--json"])).json;
    return needs_you.find(({ state }: { state: string }) => state === "question")?.name;
  };
  return eventually(asker, "a question", 120_000);
}
