// Plays the demo's backlog in a pane, captures `drover init` and `drover run`, and draws them as docs/run.svg.
import { join } from "node:path";
import { DEMO_STAGE, prepareBacklog } from "../demo/backlog.ts";
import { BoardPane } from "../fixtures/board/board.ts";
import { Stage } from "../fixtures/harness/stage.ts";
import { install } from "../fixtures/install/installed.ts";
import { ROOT } from "./executables.ts";
import { svgOf } from "./svg.ts";

const COLUMNS = 92;
const RUN = "drover run ../tasks/*.md";

async function captureBoth(stage: Stage): Promise<string> {
  await Promise.all([install(stage), prepareBacklog(stage)]);
  const { pane_id } = await stage.addPane({ env: { PATH: `${stage.home}/.local/bin:${stage.env.PATH}` } });
  const pane = new BoardPane(stage, pane_id);
  const reply = async (question: string | RegExp, text: string): Promise<void> => {
    await pane.shows(question);
    await pane.type(`${text}\r`);
  };
  await reply("$", "drover init");
  await reply("Try them", "");
  await reply(/^Workers: /m, "");
  await reply("Trust this repository?", "yes");
  await pane.shows("Stored.");
  const init = (await pane.capture()).replace(stage.repo.path, "~/app");
  await pane.type(`${RUN}\r`);
  await pane.shows("has a question", "merged as", /fix 1: (?!waiting)/);
  // The run's screen fills the pane. Its last line is a hint, far below the rest.
  const run = (await pane.capture()).trimEnd().split("\n").slice(0, -1).join("\n");
  const rows = (capture: string): string[] => {
    const all = capture.split(/\r?\n/);
    return all.slice(0, 1 + all.findLastIndex((row) => /\w/.test(Bun.stripANSI(row))));
  };
  return [...rows(init), "", `$ ${RUN}`, ...rows(run)].join("\n");
}

const stage = await Stage.open({ ...DEMO_STAGE, size: { columns: COLUMNS, rows: 40 } });
try {
  const capture = await captureBoth(stage);
  const size = { columns: COLUMNS, rows: capture.split("\n").length };
  await Bun.write(
    join(ROOT, "docs/run.svg"),
    await svgOf(capture, size, "drover init, and drover run with four tasks"),
  );
} finally {
  await stage.close();
}
