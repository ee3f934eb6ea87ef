import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Readers see the old file or the whole new one, whenever the writer dies. */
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
