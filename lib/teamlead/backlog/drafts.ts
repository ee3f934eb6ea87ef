import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Base } from "../../forge/forge.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { Fault } from "../../util/fault.ts";
import { canonical } from "../../util/paths.ts";
import { type DriverContext, ownTasks } from "../driver/context.ts";
import { readRequest, sourceOf, type TaskRequest } from "../driver/issue.ts";
import { earlierTask } from "../driver/naming.ts";
import type { Target } from "../driver/record.ts";
import { type Task, unmergedDependencies } from "../driver/tables.ts";
import { type Dependency, dependenciesIn, refuseCycle } from "./dependencies.ts";
import { noteLandings } from "./landings.ts";

/** A task as a command names it, before it is stored. */
export interface Draft {
  given: string;
  request: TaskRequest;
  /** Its file, beside which the files that it depends on lie. */
  path?: string;
  text: string;
  /** The stored task that it stands for, once there is one. */
  task?: Task;
}

/** What a draft waits for: another draft of the same command, or a task that is stored already. */
export type Link = Draft | Task;

export function draftOf(given: string, slug: string): Draft {
  const request = readRequest(given, slug);
  if ("number" in request) return { given: `#${request.number}`, request, text: "" };
  return { given, request, text: request.text, path: existsSync(given) ? resolve(given) : undefined };
}

const taskOf = (link: Link): Task | undefined => ("request" in link ? link.task : link);

function unmet(draft: Draft, named: string, problem: string): Fault {
  return new Fault(
    "dependency_unknown",
    `${draft.given} depends on ${named}, ${problem}. Nothing was started`,
    {
      next: "Add that task to the command, or correct the `Depends on:` line, which lists issues as #12 and files by their paths",
    },
  );
}

function dependencyOf(draft: Draft, dependency: Dependency, slug: string): Draft {
  if ("issue" in dependency) {
    const { issue: number, repo = slug } = dependency;
    if (repo.toLowerCase() !== slug.toLowerCase())
      throw unmet(draft, `${repo}#${number}`, "which is another repository's");
    return { given: `#${number}`, request: { number }, text: "" };
  }
  const named = `"${dependency.file}"`;
  // Whoever can write an issue must not be able to name the operator's files.
  if ("number" in draft.request) throw unmet(draft, named, "but an issue may depend only on issues");
  const path = resolve(draft.path ? dirname(draft.path) : ".", dependency.file);
  if (!existsSync(path)) throw unmet(draft, named, `but there is no file "${path}"`);
  return { ...draftOf(path, slug), given: dependency.file };
}

/** The stored task to wait for, for a dependency that is not in this command. Empty if the dependency is done. */
async function outsideLink(
  driver: DriverContext,
  target: Target,
  base: Base,
  draft: Draft,
  awaited: Draft,
): Promise<Task[]> {
  const { request } = awaited;
  const found = earlierTask(driver.crew.ledger, target.checkout, request);
  const task = found?.base === base.ref ? found : undefined;
  if (task?.state === "open") return [task];
  if (task && (task.merged_sha || (await noteLandings({ ...driver, task }, [task])))) return [];
  if ("number" in request && (await target.forge.issue(request.number)).state === "closed") return [];
  throw unmet(draft, awaited.given, `which is neither in this run nor merged into ${base.ref}`);
}

/** Finds what each draft waits for. A dependency never adds a task: one that cannot be met is refused. */
export async function resolveDependencies(
  driver: DriverContext,
  target: Target,
  base: Base,
  drafts: Draft[],
  alongside: Draft[] = drafts,
): Promise<Map<Draft, Link[]>> {
  const links = new Map<Draft, Link[]>();
  const isSame = (a: Draft, b: Draft): boolean =>
    sourceOf(a.request) === sourceOf(b.request) ||
    Boolean(a.path && b.path && canonical(a.path) === canonical(b.path));
  for (const draft of drafts) {
    const found = dependenciesIn(draft.text).map(async (dependency): Promise<Link[]> => {
      const awaited = dependencyOf(draft, dependency, target.forge.repo);
      const fellow = alongside.find((other) => isSame(other, awaited));
      return fellow ? [fellow] : await outsideLink(driver, target, base, draft, awaited);
    });
    links.set(draft, (await Promise.all(found)).flat());
  }
  const stored = ownTasks(driver.crew);
  const nodeOf = (link: Link): Link => stored.find(({ id }) => id === taskOf(link)?.id) ?? link;
  const graph = new Map<Link, Link[]>([
    ...stored.map((task): [Link, Link[]] => [
      task,
      unmergedDependencies(driver.crew.ledger, task).map(nodeOf),
    ]),
    ...[...links].map(([draft, awaited]): [Link, Link[]] => [nodeOf(draft), awaited.map(nodeOf)]),
  ]);
  refuseCycle(graph, (link) => ("request" in link ? link.given : link.name));
  return links;
}

/** Every linked draft has its task by now. Gives whether the task has to wait. */
export function storeDependencies(ledger: Ledger, task: Task, links: Link[]): boolean {
  ledger.run("DELETE FROM driver_dependencies WHERE task_id = ?", task.id);
  for (const link of links)
    ledger.run("INSERT OR IGNORE INTO driver_dependencies VALUES (?, ?)", task.id, taskOf(link)?.id ?? null);
  return links.length > 0;
}
