import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { loadRepoSettings } from "../config/repo.ts";
import { Fault } from "../util/fault.ts";
import { writeWhole } from "../util/files.ts";
import { endOfLog, runLogged } from "../util/logged.ts";
import { stateDir } from "../util/paths.ts";
import { digest, plain } from "../util/text.ts";
import { until } from "../util/until.ts";
import { git, requireRepository, withWorktrees } from "./git.ts";
import { type Repository, repositoryAt } from "./repository.ts";
import { addWorktree, type Provisioned, type WorktreePlan } from "./worktree.ts";

interface SetupOptions {
  /** Run after the repository's own setup. */
  setup?: string[];
  /** For each command. */
  timeoutMs?: number;
  log?: string;
}

const HALF_MADE_MS = 10_000;

/** The git that a killed command started either finishes by itself, or died too and left a stump. */
async function settleHalfMade(repository: Repository, path: string): Promise<void> {
  const there = repositoryAt(path);
  if (there?.top !== path) return;
  const lock = join(there.gitDir, "locked");
  const isMade = (): boolean => !existsSync(lock) || readFileSync(lock, "utf8").trim() !== "initializing";
  if (!(await until(HALF_MADE_MS, isMade)))
    await git(repository.top, ["worktree", "remove", "-f", "-f", path]);
}

/** Copies the files that git ignores and `.worktreeinclude` names. */
async function copyIncluded(source: string, path: string): Promise<void> {
  if (!existsSync(join(source, ".worktreeinclude"))) return;
  const list = async (...flags: string[]): Promise<string[]> =>
    (await git(source, ["ls-files", "-z", "--others", "--ignored", ...flags])).split("\0").filter(Boolean);
  const [named, ignored] = await Promise.all([
    list("--exclude-from=.worktreeinclude"),
    list("--exclude-standard", "--directory"),
  ]);
  const isIgnored = (file: string): boolean =>
    ignored.some((each) => (each.endsWith("/") ? file.startsWith(each) : file === each));
  // An entry that ends in a slash is another repository, or a worktree.
  for (const file of named.filter((each) => !each.endsWith("/") && isIgnored(each))) {
    cpSync(join(source, file), join(path, file), { force: false, verbatimSymlinks: true });
  }
}

async function setUp(repository: Repository, path: string, options: SetupOptions): Promise<void> {
  const marker = join(requireRepository(path).gitDir, "drover-ready");
  if (existsSync(marker)) return;
  await copyIncluded(repository.top, path);
  const settings = loadRepoSettings(repository.commonDir);
  const { timeoutMs = settings.setup_timeout_s * 1000, log = stateDir("logs", `setup-${digest(path)}.log`) } =
    options;
  if (!options.log) rmSync(log, { force: true });
  for (const command of new Set([...settings.setup, ...(options.setup ?? [])])) {
    const { exit, timedOut } = await runLogged(command, path, log, timeoutMs);
    if (exit === 0) continue;
    const problem = timedOut ? `was stopped after ${timeoutMs / 1000} s` : `failed with exit ${exit}`;
    throw new Fault("setup_failed", `The setup command \`${command}\` ${problem} in "${path}"`, {
      kind: "tool",
      next: `Read "${log}", put the cause right and repeat the command`,
      details: { log, output: plain(await endOfLog(log)) },
    });
  }
  writeWhole(marker, "");
}

/** A worktree that is ready to work in. Safe to kill and repeat. `plan.path` is canonical. */
export async function provision(
  repository: Repository,
  plan: WorktreePlan,
  options: SetupOptions = {},
): Promise<Provisioned> {
  const state = await withWorktrees(repository, async () => {
    await settleHalfMade(repository, plan.path);
    return await addWorktree(repository, plan);
  });
  await setUp(repository, plan.path, options);
  return state;
}
