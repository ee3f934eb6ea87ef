import { join } from "node:path";

/** A path in the folder that Drover is installed in. The running executable is that folder's `bin/drover`. */
export function installedPath(...parts: string[]): string {
  return join(process.execPath, "../..", ...parts);
}
