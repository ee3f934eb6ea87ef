import { existsSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { deleteLandedBranch, hasLanded } from "../../git/branches.ts";
import { refsUnder } from "../../git/git.ts";
import { removeWorktree, whyNotRemovable } from "../../git/removal.ts";
import { checkoutOf, repositoryAt } from "../../git/repository.ts";
import {
  deleteTrashFolder,
  deleteTrashRefs,
  expiredTrashFolders,
  expiredTrashRefs,
  moveInto,
  newTrashFolder,
  trashRef,
} from "../../git/trash.ts";
import { deleteJob } from "../../ledger/background-job.ts";
import { caught, Fault } from "../../util/fault.ts";
import { entriesOf, modifiedAt } from "../../util/files.ts";
import { isWithin, stateDir } from "../../util/paths.ts";
import type { Ended } from "./ended.ts";
import type { Leftover } from "./leftover.ts";

/** The folders of the state directory that hold one background job in each of their own. */
const JOB_FOLDERS = ["checks", "setups", "trials"];

async function worktreeLeftover(path: string, { writer }: Ended): Promise<Leftover> {
  const user = await caught(async () => writer?.());
  const kept =
    user instanceof Fault
      ? user.message
      : user
        ? `${user} may still be at work there`
        : (await whyNotRemovable(path))?.message;
  return { kind: "worktree", what: path, kept, remove: async () => (await removeWorktree(path))?.folder };
}

function reportsLeftover(path: string, worktrees: string[] = []): Leftover {
  const remove = async (): Promise<string> => {
    // A team's worktrees are inside its folder.
    const held = worktrees.find((worktree) => isWithin(path, worktree) && existsSync(worktree));
    if (held) throw new Fault("worktree_in_use", `It holds the worktree "${held}"`);
    const trash = newTrashFolder(path);
    await moveInto(trash, dirname(path), [basename(path)]);
    return trash;
  };
  return { kind: "reports", what: path, remove };
}

/** A job's worktree goes through `removeWorktree`, so that git forgets it too. */
function logLeftover(folder: string): Leftover {
  const remove = async (): Promise<void> => {
    // Beside the folders of checks lie the notes of which trees have passed.
    if (!statSync(folder).isDirectory()) return rmSync(folder);
    const removeCheckouts = async (): Promise<void> => {
      for (const path of entriesOf(folder).filter((each) => existsSync(join(each, ".git"))))
        await removeWorktree(path, { unused: true });
    };
    await deleteJob(folder, removeCheckouts);
  };
  return { kind: "log", what: folder, remove };
}

/** A branch that has not landed is somebody's work, and no leftover. */
async function inRepository(checkout: string, ended: Ended[], before: number): Promise<Leftover[]> {
  const [heads, saved, expired] = await Promise.all([
    refsUnder(checkout, "refs/heads"),
    refsUnder(checkout, "refs/drover"),
    expiredTrashRefs(checkout),
  ]);
  const found: Leftover[] = [];
  for (const { branch, refs, at } of ended) {
    const tip = branch && heads.get(`refs/heads/${branch.name}`);
    const landing = tip && (await branch.landing());
    if (branch && tip && landing && (await hasLanded(checkout, tip, landing))) {
      heads.delete(`refs/heads/${branch.name}`);
      const remove = async (): Promise<void> => {
        if ((await deleteLandedBranch(checkout, branch.name, landing)) === "unmerged")
          throw new Fault("not_finished", "It has gained a commit meanwhile");
      };
      found.push({ kind: "branch", what: branch.name, where: checkout, remove });
    }
    // A later task of the same name has the same refs. It comes first here, and decides.
    for (const [ref, sha] of [...saved].filter(([name]) => refs && name.startsWith(refs))) {
      saved.delete(ref);
      if (at <= before)
        found.push({ kind: "ref", what: ref, where: checkout, remove: () => trashRef(checkout, ref, sha) });
    }
  }
  const trash = expired.map(
    (ref): Leftover => ({
      kind: "trash",
      what: ref,
      where: checkout,
      remove: () => deleteTrashRefs(checkout, [ref]),
    }),
  );
  return [...found, ...trash];
}

/** All that ended work has left on disk. Reports, logs and refs count once they are from `before` or earlier. */
export async function leftoverFiles(ended: Ended[], before: number): Promise<Leftover[]> {
  const isOld = (path: string): boolean => (modifiedAt(path) ?? Infinity) <= before;
  const found: Leftover[] = [];
  const cleared: Ended[] = [];
  for (const work of ended) {
    for (const path of work.worktrees)
      if (!found.some(({ what }) => what === path)) found.push(await worktreeLeftover(path, work));
    // While a worktree has to stay, so do its branch, its saved edits and the reports that explain it.
    if (found.some(({ what, kept }) => kept && work.worktrees.includes(what))) continue;
    cleared.push(work);
    if (work.folder && work.at <= before && existsSync(work.folder))
      found.push(reportsLeftover(work.folder, work.worktrees));
  }
  const inGit = cleared.filter(({ checkout }) => existsSync(checkout) && repositoryAt(checkout));
  for (const [checkout, works] of Map.groupBy(inGit, (work) => checkoutOf(work.checkout)))
    found.push(...(await inRepository(checkout, works, before)));
  return [
    ...found,
    ...entriesOf(stateDir("standups"))
      .filter(isOld)
      .map((path) => reportsLeftover(path)),
    ...JOB_FOLDERS.flatMap((name) => entriesOf(stateDir(name)))
      .filter(isOld)
      .map(logLeftover),
    ...expiredTrashFolders().map(
      (what): Leftover => ({ kind: "trash", what, remove: () => deleteTrashFolder(what) }),
    ),
  ];
}
