import { unboxed } from "./rows.ts";

export interface Limit {
  banner: string;
  /** As the CLI printed it. */
  resets: string | null;
}

const RESET =
  /(?:[Rr]esets?(?: at| in)?|try again (?:at|in)|retrying in \S+) \(?((?:[A-Z][a-z]{2,8} )?\d[^·.()]{0,50}(?:\([\w/+-]{2,40}\))?)/;

/** The first banner among `lines`, with the rows that it wraps onto. */
export function findLimit(lines: string[], pattern: RegExp | undefined): Limit | null {
  const at = lines.findIndex((line) => pattern?.test(line));
  if (at < 0) return null;
  const rows = lines.slice(at, at + 5).map(unboxed);
  const paragraph = rows.slice(0, rows.includes("") ? rows.indexOf("") : undefined);
  const banner = paragraph.join(" ").replace(/^[^\p{L}\d]+/u, "");
  return {
    banner,
    resets:
      RESET.exec(banner)?.[1]
        ?.replace(/ Continuing.*/, "")
        .trim() ?? null,
  };
}
