import { join } from "node:path";
import { locate, type Running } from "../../fixtures/harness/processes.ts";
import type { Stage } from "../../fixtures/harness/stage.ts";
import { must } from "../../fixtures/install/installed.ts";
import { git } from "../../lib/git/git.ts";
import { type Change, dependenciesOf, readChanges } from "./history.ts";
import { readSpans, recorder, type Span } from "./spans.ts";

export interface Project {
  /** A clone, which is only read. */
  path: string;
  tip: string;
  commits: number;
  setup?: string;
  check: string;
  coupled: string[];
}

export interface Replayed {
  tasks: number;
  dependencies: number;
  approvals: number;
  tree: string;
  spans: Span[];
}

const WORKERS = "claude,codex,claude,codex";
const LOOK_MS = 100;

/** The stage's repository gets the project's history up to the first change, and nothing later. */
async function startBefore({ repo }: Stage, project: string, { sha }: Change): Promise<void> {
  await repo.git("fetch", "--quiet", project, await git(project, ["rev-parse", `${sha}^`]));
  await repo.git("reset", "--quiet", "--hard", "FETCH_HEAD");
  await repo.git("push", "--quiet", "--force", "origin", "main");
}

/** Each task's text is the commit's own message. Gives their paths. */
async function writeTasks(
  stage: Stage,
  project: string,
  changes: Change[],
  needs: number[][],
): Promise<string[]> {
  const paths: string[] = [];
  for (const [at, { sha, message }] of changes.entries()) {
    const stem = stage.write(`patches/${sha}.message`, message).replace(/\.message$/, "");
    await git(project, ["diff-tree", "-p", "--binary", `--output=${stem}.patch`, `${sha}^`, sha]);
    const awaited = needs[at]?.map((earlier) => `${earlier + 1}.md`).join(", ") || "nothing";
    const [title, ...body] = message.split("\n");
    const text = [`# ${title}`, "", `Replays: ${sha}`, `Depends on: ${awaited}`, ...body, ""].join("\n");
    paths.push(stage.write(`tasks/${at + 1}.md`, text));
  }
  return paths;
}

/** Plays a person who approves every protected path at once. Any other need ends the replay. */
async function approveAll(stage: Stage, run: Running, echo: (text: string) => void): Promise<number> {
  let [approvals, read, isOver] = [0, 0, false];
  while (!isOver) {
    isOver = await Promise.race([run.done.then(() => true), Bun.sleep(LOOK_MS).then(() => false)]);
    const { stdout } = run.output();
    const news = stdout.slice(read, stdout.lastIndexOf("\n") + 1);
    read += news.length;
    echo(news);
    if (!/ drover (answer|show) | herdr /.test(news)) continue;
    const { needs_you } = (await must(stage.run("drover", ["status", "--json"]))).json;
    for (const { name, state, reason } of needs_you) {
      if (state !== "needs_approval") throw new Error(`${name} is ${state}: ${reason}`);
      await must(stage.run("drover", ["answer", name, "--approve"], { pane: null }));
      approvals++;
    }
  }
  return approvals;
}

/** Runs a project's last commits as a backlog. It throws unless the result is the project's own tree. */
export async function replay(
  stage: Stage,
  project: Project,
  echo: (text: string) => void,
): Promise<Replayed> {
  const { path, tip, setup, check } = project;
  const changes = await readChanges(path, tip, project.commits);
  if (!changes[0]) throw new Error(`No commit up to ${tip} changes a file`);
  const needs = dependenciesOf(changes, project.coupled);
  await startBefore(stage, path, changes[0]);
  const tasks = await writeTasks(stage, path, changes, needs);

  const worker = [process.execPath, "--no-env-file", join(import.meta.dir, "worker.ts")];
  const recorded = (kind: "turn" | "run"): string[] => ["-c", `${recorder(stage, kind)} "$@"`, "sh"];
  const turn = ["sh", ...recorded("turn"), ...worker, join(stage.dir, "patches"), check];
  stage.script({}, { turn, turnMs: 0 });
  const settings = ["--check", `${recorder(stage, "check")} ${check}`];
  if (setup) settings.push("--setup", `${recorder(stage, "setup")} ${setup}`);
  await must(stage.run("teamlead.sh", ["repo", ...settings]));
  await must(stage.run("teamlead.sh", ["trust"]));

  const run = stage.start("sh", [...recorded("run"), locate("drover"), "run", ...tasks, "--hire", WORKERS]);
  const approvals = await approveAll(stage, run, echo);
  await must(run.done);

  const tree = await stage.repo.at(stage.repo.origin).git("rev-parse", "main^{tree}");
  const wanted = await git(path, ["rev-parse", `${tip}^{tree}`]);
  if (tree !== wanted)
    throw new Error(`The replay ended at the tree ${tree}, and the project's is ${wanted}`);
  const left = await stage.repo.git("worktree", "list");
  if (left.includes("\n")) throw new Error(`Worktrees were left behind:\n${left}`);
  return { tasks: tasks.length, dependencies: needs.flat().length, approvals, tree, spans: readSpans(stage) };
}
