import { existsSync, lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { caught, Fault } from "../util/fault.ts";
import { canonical } from "../util/paths.ts";
import { redact } from "../util/redact.ts";
import { head, oneLine } from "../util/text.ts";
import { until } from "../util/until.ts";
import { git, withWorktrees } from "./git.ts";
import { isUntouchedClone, repositoriesInside, submoduleGitFolders } from "./nested.ts";
import { forgetSetup } from "./provision.ts";
import { isLinked, type Repository, repositoryAt } from "./repository.ts";
import { keepReflogCommits, makeDeletable, moveInto, newTrashFolder, purgeTrash } from "./trash.ts";
import { unsavedWork } from "./unsaved.ts";
import { filesOfUnknownWorth, uncommittedChanges } from "./untracked.ts";
import { endOurProcesses, processesAt } from "./worktree-commands.ts";

/** The paths that a removal set aside, relative to `folder`. */
export interface Trashed {
  folder: string;
  paths: string[];
  /** How many more there are than `paths` lists. */
  more?: number;
}

/** The processes of a pane that has just closed take a moment to end. */
const EXIT_MS = 2000;
const LISTED = 20;

function linkedWorktreeAt(path: string): Repository {
  const worktree = repositoryAt(path);
  if (worktree?.top === canonical(path) && isLinked(worktree)) return worktree;
  throw new Fault("not_a_worktree", `"${path}" is not a linked worktree, so it was left alone`, {
    next: "Look at what it holds, and remove it by hand",
  });
}

/** What `removeWorktree` would refuse, apart from running processes. For asking while the worker is still there. */
export async function whyNotRemovable(path: string): Promise<Fault | undefined> {
  return existsSync(path) ? await caught(() => unsavedWork(linkedWorktreeAt(path))) : undefined;
}

async function refuseIfInUse(worktree: Repository): Promise<void> {
  if (await until(EXIT_MS, async () => (await processesAt(worktree)).others.length === 0)) return;
  const { others } = await processesAt(worktree);
  if (others.length === 0) return;
  const processes = others
    .slice(0, LISTED)
    .map(({ pid, command }) => ({ pid, command: oneLine(head(redact(command), 200)) }));
  const named = processes.map(({ pid, command }) => `${pid} (${command})`).join(", ");
  throw new Fault("worktree_in_use", `The worktree "${worktree.top}" is in use by process ${named}`, {
    next: "Let it end, or have a person stop it. Then repeat the command",
    details: { worktree: worktree.top, processes },
  });
}

/** Git would have committed these, and somebody may have written one while the setup ran. So they are not just deleted. */
async function changedBySetup(worktree: Repository): Promise<{ name: string; paths: string[] }[]> {
  const { bySetup } = await uncommittedChanges(worktree);
  return bySetup
    .filter((name) => lstatSync(join(worktree.top, name), { throwIfNoEntry: false }))
    .map((name) => ({ name, paths: [name] }));
}

/** Moves to the trash what has unknown worth in the worktree, and in the worktrees inside it. */
async function setAside(worktree: Repository, linked: Repository[]): Promise<Trashed | undefined> {
  let folder: string | undefined;
  const names: string[] = [];
  const move = async (from: string, to: string, paths: string[]): Promise<void> => {
    folder ??= newTrashFolder(worktree.top);
    await moveInto(join(folder, to), from, paths);
  };
  for (const each of [...linked, worktree]) {
    // An inner worktree's files get a place of their own, since the folder that it lay in may follow them.
    const place = each === worktree ? "." : join(".git/worktrees", relative(worktree.top, each.top));
    await keepReflogCommits(each);
    const unknown = [...(await filesOfUnknownWorth(each)), ...(await changedBySetup(each))];
    const paths = unknown.flatMap((item) => item.paths);
    if (paths.length > 0) await move(each.top, place, paths);
    names.push(
      ...unknown.map(({ name, paths: [first = name, second] }) => join(place, second ? name : first)),
    );
    // A submodule that was worked in may hold commits that only its reflog or a tag leads to.
    if ((await Promise.all(submoduleGitFolders(each).map(isUntouchedClone))).includes(false)) {
      await move(each.gitDir, join(place, ".git"), ["modules"]);
      names.push(join(place, ".git/modules"));
    }
    await deleteWorktree(each);
  }
  const more = names.length > LISTED ? names.length - LISTED : undefined;
  return folder ? { folder, paths: names.slice(0, LISTED), more } : undefined;
}

async function deleteWorktree(worktree: Repository): Promise<void> {
  await makeDeletable(worktree.top);
  // Git refuses any worktree with a submodule unless it is forced.
  await withWorktrees(worktree, () =>
    git(worktree.commonDir, ["worktree", "remove", "--force", worktree.top]),
  );
  forgetSetup(worktree.top);
}

/**
 * Removes a linked worktree, or throws the reason why it has to stay. Its branch stays. Gives what went to the
 * trash. `unused` is for a worktree that Drover made and gave to nobody, such as the checks' own: all in it goes.
 */
export async function removeWorktree(path: string, { unused = false } = {}): Promise<Trashed | undefined> {
  if (!existsSync(path)) return undefined;
  const worktree = linkedWorktreeAt(path);
  if (unused) {
    await endOurProcesses(worktree);
    await deleteWorktree(worktree);
    return undefined;
  }
  await refuseIfInUse(worktree);
  const loss = await unsavedWork(worktree);
  if (loss) throw loss;
  await endOurProcesses(worktree);
  const trashed = await setAside(worktree, repositoriesInside(worktree).checkouts.filter(isLinked).reverse());
  await caught(() => purgeTrash(worktree));
  return trashed;
}
