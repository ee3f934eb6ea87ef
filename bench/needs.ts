import { hearNotices } from "../fixtures/harness/notices.ts";
import { Backlog } from "../fixtures/work/backlog.ts";
import { WORKING } from "../fixtures/work/round.ts";
import { until } from "../lib/util/until.ts";
import { ROOT } from "../tools/executables.ts";
import { millis, table } from "./table.ts";
import { now, onTrack, RUNS, range, type Track } from "./track.ts";

const TARGET_MS = 2000;
const PATIENCE_MS = 30_000;

/** Opens one dialog after another in a task's developer, and times how long the person takes to learn of each. */
async function timeDialogs(track: Track, watcher: "run" | "plugin"): Promise<string[][]> {
  const { stage, samples } = track;
  const heard = hearNotices(stage);
  const backlog = await Backlog.checked(stage);
  await track.expect([4], "drover run --timeout 0 --hire claude,claude", ...backlog.files({ "a.sh": {} }));
  if (watcher === "run") stage.start("drover", ["run"]);
  else await stage.call("plugin.link", { path: ROOT });
  const worker = await stage.worker(backlog.agentsIn("developer")[0] ?? "");
  const [notified, shown] = ["A dialog is notified", "`drover status` has it"];
  for (const at of range(RUNS)) {
    await worker.until("working");
    await Bun.sleep(1000);
    const began = now();
    const time = async (name: string, probe: () => boolean | Promise<boolean>): Promise<void> => {
      if (!(await until(PATIENCE_MS, probe))) throw new Error(`This never happened: ${name}`);
      samples.add(name, now() - began);
    };
    await worker.dialog();
    await Promise.all([
      time(notified, () => heard().length > at),
      time(shown, async () => (await track.run("drover status")).result.stdout.includes("waits at a dialog")),
    ]);
    await Bun.sleep(500);
    await worker.answer();
  }
  if (heard().length !== RUNS) throw new Error(`${RUNS} dialogs raised ${heard().length} notifications`);
  const how = watcher === "run" ? "during `drover run`" : "with only the plugin";
  return [notified, shown].map((name) => {
    const worst = samples.quantile(name, 1);
    return [
      `${name}, ${how}`,
      millis(samples.quantile(name)),
      millis(worst),
      `2 s, ${worst <= TARGET_MS ? "met" : "missed"}`,
    ];
  });
}

export async function timeNeeds(): Promise<string> {
  const rows: string[][] = [];
  for (const watcher of ["run", "plugin"] as const)
    rows.push(
      ...(await onTrack({ ...WORKING, agents: { turn: "hold" } }, (track) => timeDialogs(track, watcher))),
    );
  return table(["Job", "Median", "Slowest", "Target"], rows);
}
