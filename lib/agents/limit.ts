/** A CLI's message that a quota is spent. */
export interface Limit {
  banner: string;
  /** The reset time, as the CLI printed it. */
  resets: string | null;
}

const RESET =
  /(?:[Rr]esets?(?: at| in| after| on)?|[Tt]ry again (?:at|in)|retrying in \S+) \(?((?:[A-Z][a-z]{2,8} )?\d[^·.()]{0,50}(?:\([\w/+-]{2,40}\))?)/;

export function toLimit(banner: string): Limit {
  const resets = RESET.exec(banner)?.[1]?.replace(/ Continuing.*/, "");
  return { banner, resets: resets?.trim() ?? null };
}
