import { existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Writes a file atomically: readers see the old content or all of the new, even if the writer is killed. */
export function writeWhole(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content);
    renameSync(draft, path);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    // The system's message for a full disk names no file.
    if (error instanceof Error) error.message = `Cannot write "${path}": ${error.message}`;
    throw error;
  }
}

/** Makes a folder of ours in the user's tree, which git does not see. */
export function makeIgnored(folder: string): void {
  const rules = join(folder, ".gitignore");
  if (!existsSync(rules)) writeWhole(rules, "*\n");
}

/** The paths in a folder, which need not exist. */
export function entriesOf(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

export function modifiedAt(path: string): number | undefined {
  return lstatSync(path, { throwIfNoEntry: false })?.mtimeMs;
}
