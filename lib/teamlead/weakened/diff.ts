export interface Hunk {
  removed: string[];
  added: string[];
}

/** One file's part of a diff. */
export interface FileChange {
  /** Undefined for a file that was added. */
  before: string | undefined;
  /** Undefined for a file that was deleted. */
  after: string | undefined;
  hunks: Hunk[];
}

const ESCAPES: Record<string, string> = { t: "\t", n: "\n", r: "\r" };

/** Git puts a path with a control character, a quote or a backslash in quotes, and escapes those. */
function unquoted(path: string): string {
  if (!path.startsWith('"')) return path;
  return path
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}

function toChange(part: string): FileChange {
  const [header = "", ...hunks] = part.split(/\n@@ [^\n]*/);
  const [paths = ""] = header.split("\n");
  // Unless the file was renamed, the first line has the same path twice.
  const same = paths.slice(0, (paths.length - 1) / 2);
  const pathAfter = (words: string): string =>
    unquoted(header.split(`\n${words} `)[1]?.split("\n")[0] ?? same);
  const linesOf = (hunk: string, sign: string): string[] =>
    hunk.split("\n").flatMap((line) => (line.startsWith(sign) ? line.slice(1) : []));
  return {
    before: header.includes("\nnew file mode") ? undefined : pathAfter("rename from"),
    after: header.includes("\ndeleted file mode") ? undefined : pathAfter("rename to"),
    hunks: hunks.map((hunk) => ({ removed: linesOf(hunk, "-"), added: linesOf(hunk, "+") })),
  };
}

/** The arguments of `git` that print a diff as `parseDiff` reads it, whatever the user's settings and attributes. */
export const DIFF_ARGUMENTS = [
  ...["-c", "core.quotePath=false", "diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative"],
  ...["--no-prefix", "--find-renames", "--unified=0", "--inter-hunk-context=0", "--diff-algorithm=histogram"],
];

export function parseDiff(diff: string): FileChange[] {
  return `\n${diff}`.split("\ndiff --git ").slice(1).map(toChange);
}
