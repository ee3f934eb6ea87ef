import { git, gitPaths } from "../../lib/git/git.ts";

/** One commit of a project, as the change from its first parent. */
export interface Change {
  sha: string;
  message: string;
  files: string[];
}

/** The last `count` commits up to `tip`, oldest first. A merge counts as one, and one that changes nothing is left out. */
export async function readChanges(project: string, tip: string, count: number): Promise<Change[]> {
  const range = ["rev-list", "--first-parent", "--reverse", `--max-count=${count}`, "--min-parents=1"];
  const changes: Change[] = [];
  for (const sha of (await git(project, [...range, tip, "--"])).split("\n").filter(Boolean)) {
    const message = await git(project, ["show", "-s", "--format=%B", sha]);
    const files = await gitPaths(project, ["diff-tree", "-r", "-z", "--name-only", `${sha}^`, sha]);
    if (files.length > 0) changes.push({ sha, message, files });
  }
  return changes;
}

/**
 * For each change, the places of the earlier ones that it needs: the latest to touch each of its files. The files
 * that fit any of the `coupled` globs count as one, since code can need code in another file.
 */
export function dependenciesOf(changes: Pick<Change, "files">[], coupled: string[]): number[][] {
  const globs = coupled.map((pattern) => new Bun.Glob(pattern));
  const lastToTouch = new Map<string, number>();
  return changes.map(({ files }, at) => {
    const keys = files.map((file) => (globs.some((glob) => glob.match(file)) ? "" : file));
    const needed = new Set(keys.flatMap((key) => lastToTouch.get(key) ?? []));
    for (const key of keys) lastToTouch.set(key, at);
    return [...needed].sort((a, b) => a - b);
  });
}
