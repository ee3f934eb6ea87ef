import { existsSync } from "node:fs";
import { requireTip } from "../../forge/bases.ts";
import { Fault } from "../../util/fault.ts";
import { plain } from "../../util/text.ts";
import { claimTask, type DriverContext, namedTask, withSeating } from "../driver/context.ts";
import { branchFor, sourceOf, textOf } from "../driver/issue.ts";
import { branchesLike, earlierTask, freshBranch } from "../driver/naming.ts";
import { NO_NOTES } from "../driver/notes.ts";
import {
  accessTo,
  buildSeats,
  noticeUnpushed,
  recordTask,
  repeatedTask,
  type Target,
  type Terms,
  targetOf,
} from "../driver/record.ts";
import { openStage } from "../driver/stages.ts";
import { currentStage, type Task } from "../driver/tables.ts";
import { hire } from "../pool/hire.ts";
import { lookAtPool } from "../pool/pool.ts";
import { requireTeam } from "../pool/staffing.ts";
import { type Draft, draftOf, resolveDependencies, storeDependencies } from "./drafts.ts";
import { openRun } from "./runs.ts";

export interface Backlog extends Terms {
  /** Issues, task files, and the names of tasks that are stored already. */
  tasks: string[];
  label?: string;
  /** Words that are no file are a task's text. */
  sentences?: boolean;
}

interface Entry extends Draft {
  /** It was picked by its label, and not named. */
  isPicked?: boolean;
  unapproved?: string;
}

const MAX_TASKS = 200;
/** Forges ask clients not to send many requests at once. */
const ISSUES_AT_ONCE = 4;

async function entriesOf(
  { forge }: Target,
  given: string[],
  { label, sentences }: Backlog,
): Promise<Entry[]> {
  const named = given.map((each): Entry => {
    const text = plain(each).trim();
    const isSentence = sentences && /\s/.test(text) && !existsSync(each);
    return isSentence ? { given: `"${text}"`, request: { text }, text } : draftOf(each, forge.repo);
  });
  const picked = (label ? await forge.labelled(label) : []).map(
    (number): Entry => ({ given: `#${number}`, request: { number }, text: "", isPicked: true }),
  );
  const bySource = Map.groupBy([...named, ...picked], ({ request }) => sourceOf(request));
  if (bySource.size <= MAX_TASKS) return [...bySource.values()].map(([first]) => first as Entry);
  throw new Fault(
    "task_error",
    `${bySource.size} tasks are more than the limit of ${MAX_TASKS} for one command`,
    {
      next: "Run them in parts",
    },
  );
}

function isQueued({ crew }: DriverContext, task: Task): boolean {
  return task.state === "open" && currentStage(crew.ledger, task).opened_at === null;
}

/**
 * Matches each entry to the stored task that it repeats, so that none starts twice. An unstarted task takes the
 * new text.
 */
function findRepeats(driver: DriverContext, { checkout }: Target, entries: Entry[], asked: Backlog): void {
  const sources = new Set(entries.map(({ request }) => sourceOf(request)));
  for (const entry of entries) {
    const earlier = earlierTask(driver.crew.ledger, checkout, entry.request);
    const isSame = earlier?.source === sourceOf(entry.request);
    // Two files may have one title.
    if (!earlier || (!isSame && sources.has(earlier.source))) continue;
    const stands = earlier.state === "abandoned" || (!isSame && isQueued(driver, earlier));
    entry.task = stands ? earlier : repeatedTask(driver, earlier, entry.request, asked);
    sources.add(earlier.source);
    if (entry.task && "number" in entry.request) entry.text = entry.task.issue;
  }
}

async function readIssues({ forge }: Target, entries: Entry[]): Promise<void> {
  const unread = entries.values();
  const reader = async (): Promise<void> => {
    for (const entry of unread) {
      const { text, outsider } = await textOf(entry.request, forge);
      Object.assign(entry, { text, unapproved: entry.isPicked ? outsider : undefined });
    }
  };
  await Promise.all(Array.from({ length: ISSUES_AT_ONCE }, reader));
}

/** Hires the kinds that the pool lacks. A worker that is not running counts as present, since a run restores it. */
export function hireForRun(driver: DriverContext, checkout: string, kinds: string[] = []): Promise<void> {
  return hire(driver, { checkout, kinds, occasion: `run:${checkout}`, counts: () => true });
}

/** Puts a stored task in the lead's run, which takes its decisions from here on. */
function joinRun(driver: DriverContext, task: Task, { terms }: Backlog): Task {
  if (task.state !== "open") return task;
  claimTask(driver, task, { ...terms, folds: 1 });
  driver.crew.ledger.update("driver_tasks", task, { run_id: task.run_id ?? openRun(driver.crew).id });
  return task;
}

async function enqueueEntries(driver: DriverContext, given: string[], asked: Backlog): Promise<Task[]> {
  const { crew } = driver;
  const target = await targetOf(driver, asked.repo);
  const { checkout, forge } = target;
  const entries = await entriesOf(target, given, asked);
  findRepeats(driver, target, entries, asked);
  for (const { task } of entries) if (task) claimTask(driver, task);
  const fresh = entries.filter(({ task }) => !task);
  const unbegun = entries.filter(({ task }) => !task || isQueued(driver, task));
  const requests = fresh.map(({ request }) => request);
  const base = await forge.base(
    asked.base ?? entries.find(({ task }) => task && fresh.length === 0)?.task?.base,
  );
  const [access, branches] = await Promise.all([
    fresh.length > 0 ? accessTo(driver, target, asked) : {},
    branchesLike(checkout, requests),
    readIssues(target, fresh),
    fresh.length > 0 && requireTip(forge, base).then((tip) => noticeUnpushed(driver, checkout, base, tip)),
  ]);
  const links = await resolveDependencies(driver, target, base, unbegun, entries);
  if (entries.some(({ task }) => !task || task.state === "open"))
    await hireForRun(driver, checkout, asked.hire);
  if (requests[0]) {
    const pool = await lookAtPool(driver);
    const members = pool.members.map((member) => ({ ...member, isRunning: true }));
    requireTeam(driver, { ...pool, members }, { checkout, branch: `${branchFor(requests[0])}/new` }, true);
  }
  return crew.ledger.transaction(() => {
    for (const entry of entries) {
      const { request, text: issue, unapproved } = entry;
      const source = sourceOf(request);
      if (entry.task && unbegun.includes(entry))
        crew.ledger.update("driver_tasks", entry.task, { source, issue });
      if (!entry.task) {
        const branch = freshBranch(crew.ledger, checkout, request, branches);
        const context = recordTask(driver, target, {
          ...access,
          branch,
          base: base.ref,
          source,
          issue,
          unapproved,
        });
        openStage(context, { kind: "build", opened_at: null }, buildSeats(asked), asked.notes ?? NO_NOTES);
        entry.task = context.task;
      }
      joinRun(driver, entry.task, asked);
    }
    for (const [{ task }, awaited] of links) if (task) storeDependencies(crew.ledger, task, awaited);
    return entries.flatMap(({ task }) => task ?? []);
  });
}

/** Checks all that can be checked, and then stores the whole backlog or none of it. Gives its tasks. */
export function enqueue(driver: DriverContext, asked: Backlog): Promise<Task[]> {
  return withSeating(driver, async () => {
    const storedAs = (given: string): Task | undefined =>
      existsSync(given) || /^#?\d+$/.test(given) ? undefined : namedTask(driver, given);
    const stored = asked.tasks.flatMap((given) => storedAs(given) ?? []);
    const given = asked.tasks.filter((each) => !storedAs(each));
    const added = given.length > 0 || asked.label ? await enqueueEntries(driver, given, asked) : [];
    return [...stored.map((task) => joinRun(driver, task, asked)), ...added];
  });
}
