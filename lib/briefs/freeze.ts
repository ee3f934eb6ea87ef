import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../util/files.ts";
import { digest } from "../util/text.ts";

/** The file's name comes from its content, so a later brief can never overwrite one that a worker is reading. */
export function frozenPath(folder: string, name: string, content: string): string {
  return join(folder, `${name}-${digest(content).slice(0, 8)}.md`);
}

export function freeze(path: string, content: string): void {
  if (!existsSync(path)) writeWhole(path, content);
}
