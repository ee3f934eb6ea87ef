import { dirname, join } from "node:path";

/** A command line that a POSIX shell reads back as exactly these words. For showing, never for running. */
export function shellLine(...words: string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(" ");
}

/** A command of the running executable. */
export function selfLine(...words: string[]): string {
  return shellLine(process.execPath, ...words);
}

/** A command of another executable in the same skill. */
export function siblingLine(name: string, ...words: string[]): string {
  return shellLine(join(dirname(process.execPath), name), ...words);
}
