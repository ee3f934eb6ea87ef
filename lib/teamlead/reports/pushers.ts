import { existsSync } from "node:fs";
import { git, isAncestor, tryGit } from "../../git/git.ts";
import { fetchBranches } from "../../git/origin.ts";
import type { Attempt } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { GATE } from "../gate/tables.ts";
import { briefedAttempt, briefText } from "./store.ts";

// Workers share one git identity, so a commit does not say who made it. Where and when it was made does.

/** Entries of a reflog that make a commit, rather than move to one. */
const MAKES_COMMIT =
  /^(?:commit|cherry-pick|revert|am)\b|^rebase.*\((?:pick|continue|squash|fixup|reword)\)|: Merge made/;

/** The commits that were made in a worktree since this time, by its own reflog. */
async function madeIn(worktree: string, since: number): Promise<string[]> {
  const { stdout } = await tryGit(worktree, [
    "log",
    "--walk-reflogs",
    "--date=unix",
    "--format=%H %gd %gs",
    "HEAD",
    "--",
  ]);
  return [...stdout.matchAll(/^(\w+) \S+\{(\d+)\} (.*)$/gm)].flatMap(([, sha = "", at, action = ""]) =>
    Number(at) >= Math.floor(since / 1000) && MAKES_COMMIT.test(action) ? sha : [],
  );
}

function worktreeOf(ledger: Ledger, attempt: Attempt): string | undefined {
  const worktree = /^- Worktree: `([^`\n]+)`$/m.exec(briefText(ledger, attempt))?.[1];
  return worktree && existsSync(worktree) ? worktree : undefined;
}

function record(ledger: Ledger, attempt: Attempt, sha: string): void {
  ledger.use(GATE).run("INSERT OR IGNORE INTO gate_pushers VALUES (?, ?)", attempt.id, sha);
}

/**
 * Records each judge in whose own worktree a commit of the branch was made, even after it had reported.
 * `judges` and `developers` are the attempts on the branch.
 */
export async function findPushers(
  ledger: Ledger,
  tip: string,
  judges: Attempt[],
  developers: Attempt[],
): Promise<void> {
  const shared = new Set(developers.map((attempt) => worktreeOf(ledger, attempt)));
  const seats = judges.map((attempt) => ({ attempt, worktree: worktreeOf(ledger, attempt) }));
  await Promise.all(
    seats.map(async ({ attempt, worktree }) => {
      if (!worktree || shared.has(worktree)) return;
      // A later seat may have the same worktree, and then what is made there is that seat's.
      const later = seats.findLast((each) => each.worktree === worktree && each.attempt.id > attempt.id);
      const theirs = later ? await madeIn(worktree, later.attempt.opened_at) : [];
      for (const sha of await madeIn(worktree, attempt.opened_at))
        if (!theirs.includes(sha) && (await isAncestor(worktree, sha, tip))) record(ledger, attempt, sha);
    }),
  );
}

/**
 * For a judge's seat that has just ended. If the branch gained commits meanwhile that were made under this
 * user's identity, but in none of the repository's worktrees, the judge may have pushed them from a clone.
 */
export async function findPushDuring(
  ledger: Ledger,
  checkout: string,
  attempt: Attempt,
  judged: string,
): Promise<void> {
  const [tip] = await fetchBranches(checkout, [attempt.branch ?? ""]);
  if (!tip || tip.startsWith(judged)) return;
  const { opened_at } = briefedAttempt(ledger, attempt);
  const [listed, identity, log] = await Promise.all([
    git(checkout, ["worktree", "list", "--porcelain"]),
    tryGit(checkout, ["var", "GIT_COMMITTER_IDENT"]),
    tryGit(checkout, ["log", "--first-parent", "--format=%H %ct <%ce>", `${judged}..${tip}`, "--"]),
  ]);
  const worktrees = [...listed.matchAll(/^worktree (.+)$/gm)].map(([, path = ""]) => path);
  const explained = (await Promise.all(worktrees.map((path) => madeIn(path, opened_at)))).flat();
  for (const [, sha = "", at, email = ""] of log.stdout.matchAll(/^(\w+) (\d+) (.*)$/gm)) {
    const isOurs = Number(at) >= Math.floor(opened_at / 1000) && identity.stdout.includes(email);
    if (isOurs && !explained.includes(sha)) record(ledger, attempt, sha);
  }
}
