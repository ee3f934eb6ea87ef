import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../util/files.ts";
import { digest } from "../util/text.ts";

/** Named for its content, so that nothing composed later can change what a worker reads. */
export function frozenPath(folder: string, name: string, content: string): string {
  return join(folder, `${name}-${digest(content).slice(0, 8)}.md`);
}

export function freeze(path: string, content: string): void {
  if (!existsSync(path)) writeWhole(path, content);
}
