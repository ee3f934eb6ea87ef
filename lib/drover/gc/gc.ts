import { type Line, piece } from "../../board/line.ts";
import type { Command } from "../../cli/command.ts";
import { defaulted, matching, toggle } from "../../cli/options.ts";
import { caught, Fault } from "../../util/fault.ts";
import { redact } from "../../util/redact.ts";
import { shellLine } from "../../util/shell.ts";
import { refuseWorker } from "../../verbs/repo.ts";
import { commandLine, counted, heading, paragraph, shortPath } from "../print.ts";
import { verb } from "../verb.ts";
import { endedWork } from "./ended.ts";
import { leftoverFiles } from "./files.ts";
import { KINDS, type Leftover } from "./leftover.ts";
import { freeWorkers } from "./workers.ts";

type Result = Omit<Leftover, "remove"> & { removed: boolean; trash?: string };

const DAY_MS = 86_400_000;
const DAYS = "7";
/** Of one kind. `--json` lists all. */
const LISTED = 8;

const TITLES: Record<Leftover["kind"], string> = {
  worker: "Free hired workers",
  worktree: "Worktrees",
  branch: "Landed branches",
  reports: "Old briefs and reports, which go to the trash",
  log: "Old logs",
  ref: "Old saved edits, which go to the trash",
  trash: "Trash that is more than 7 days old",
};

async function settle({ remove, ...leftover }: Leftover, removes: boolean): Promise<Result> {
  if (!removes || leftover.kept) return { ...leftover, removed: false };
  const trash = await caught(async () => (await remove()) ?? undefined);
  if (trash instanceof Fault) return { ...leftover, removed: false, kept: redact(trash.message) };
  return { ...leftover, removed: true, trash };
}

function itemLine({ kind, what, where, trash }: Result): Line {
  const notes = [
    where && shortPath(where),
    kind === "worktree" && trash && `its ignored files are in ${shortPath(trash)}`,
  ];
  return [piece(`  ${shortPath(what)}`), piece(`  ${notes.filter(Boolean).join(", ")}`, "dim")];
}

function linesOf(results: Result[], again: string | undefined): Line[] {
  const { going = [], staying = [] } = Object.groupBy(results, ({ kept }) => (kept ? "staying" : "going"));
  const groups = [...Map.groupBy(going, ({ kind }) => kind)].flatMap(([kind, items]) => [
    heading(TITLES[kind]),
    ...items.slice(0, LISTED).map(itemLine),
    ...(items.length > LISTED ? paragraph(`and ${items.length - LISTED} more`, 2, "dim") : []),
    [],
  ]);
  const kept = staying.flatMap((result) => [itemLine(result), ...paragraph(result.kept ?? "", 4, "dim")]);
  const total = counted(going.length, "leftover");
  const ending: Line[] =
    going.length === 0
      ? [[piece("There is nothing to remove.")]]
      : again
        ? [[piece(`To remove ${total}:`)], commandLine(again)]
        : [heading(`Removed ${total}.`, "green")];
  return [...groups, ...(kept.length > 0 ? [heading("Kept", "yellow"), ...kept, []] : []), ...ending];
}

export const GC: Command = verb({
  name: "gc",
  summary: "List what ended work has left behind; --yes removes it",
  options: {
    yes: toggle("Remove it, apart from whatever exists nowhere else"),
    days: defaulted(
      matching("N", /^\d{1,5}$/, "a number of days", "Reports, logs and saved edits count from this age"),
      DAYS,
    ),
  },
  notes:
    "A worktree with unsaved work and a branch that has not landed always stay. What goes to the trash is kept for 7 days.",
  async answer({ yes, days }) {
    if (yes) await refuseWorker();
    const before = Date.now() - Number(days) * DAY_MS;
    const results: Result[] = [];
    const workers = await freeWorkers();
    for (const { leftover } of workers) results.push(await settle(leftover, yes));
    const leaving = workers.flatMap(({ worker }, at) => (results[at]?.kept ? [] : worker));
    const files = await leftoverFiles(endedWork(leaving, before), before);
    // In this order, since a branch can go only after its worktree.
    for (const kind of KINDS)
      for (const leftover of files.filter((each) => each.kind === kind))
        results.push(await settle(leftover, yes));
    const again = yes
      ? undefined
      : shellLine("drover", "gc", ...(days === DAYS ? [] : ["--days", days]), "--yes");
    return { json: { leftovers: results }, lines: linesOf(results, again) };
  },
});
