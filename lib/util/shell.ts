import { dirname, join } from "node:path";

/** Quotes words so that a POSIX shell reads back exactly these. Drover's own subprocesses take arrays instead. */
export function shellLine(...words: string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(" ");
}

let self = process.execPath;

/** For an executable that runs another's code. The commands which that code prints are then the other's. */
export function printCommandsOf(executable: string): void {
  self = executable;
}

/** A command of the running executable. */
export function selfLine(...words: string[]): string {
  return shellLine(self, ...words);
}

/** A command of another executable in the same skill. */
export function siblingLine(name: string, ...words: string[]): string {
  return shellLine(join(dirname(self), name), ...words);
}
