import type { ReviewRemark, Reviews } from "../../forge/forge.ts";

// What the remarks on a pull request mean for its task. All of it is pure.

/** The team posts under the operator's account, so only this tells its posts from theirs. */
export const TEAM_MARK = "<!-- drover -->";
/** A bot can find something to say about every commit. */
const BOT_ROUNDS = 2;

export type RemarkRef = Pick<ReviewRemark, "id" | "author">;

export interface RemarkRules {
  bots: string[];
  /** The remarks that each earlier fix round was given. */
  rounds: RemarkRef[][];
  /** The remarks, and the reviewers, that the operator has said to go on without. */
  waived: Set<string>;
}

export interface SortedRemarks {
  /** For the developer. */
  fresh: ReviewRemark[];
  /** From bots that have had their rounds. */
  advisories: ReviewRemark[];
  /** People's requests for changes, which their authors have not withdrawn. */
  objections: ReviewRemark[];
  awaited: string[];
}

/** A bot's login has `[bot]` in one of GitHub's APIs and not in the other. */
const loginOf = (author: string): string => author.toLowerCase().replace(/^@|\[bot\]$/g, "");

export const isAmong = (logins: string[], author: string): boolean =>
  logins.some((login) => loginOf(login) === loginOf(author));

/** A reply that quotes one of the team's posts has the mark too, but in a quotation. */
const isTeams = ({ body }: ReviewRemark): boolean =>
  body.split("\n").some((line) => line.includes(TEAM_MARK) && !/^\s*>/.test(line));

export function sortRemarks(reviews: Reviews, { bots, rounds, waived }: RemarkRules): SortedRemarks {
  const isBot = ({ author }: RemarkRef): boolean => isAmong(bots, author);
  const heard = reviews.remarks.filter((remark) => (remark.canWrite || isBot(remark)) && !isTeams(remark));
  const given = new Set(rounds.flat().map(({ id }) => id));
  const unread = heard.filter(({ id, kind }) => kind !== "approval" && !given.has(id) && !waived.has(id));
  const hasHadItsRounds = (remark: RemarkRef): boolean =>
    isBot(remark) &&
    rounds.filter((round) => round.some(({ author }) => author === remark.author)).length >= BOT_ROUNDS;
  const verdicts = new Map(
    heard.flatMap((remark) => (remark.kind === "comment" ? [] : [[remark.author, remark]])),
  );
  return {
    fresh: unread.filter((remark) => !hasHadItsRounds(remark)),
    advisories: unread.filter(hasHadItsRounds),
    objections: [...verdicts.values()].filter(
      (remark) => remark.kind === "changes_requested" && !isBot(remark) && !waived.has(remark.id),
    ),
    awaited: reviews.awaited.filter((login) => !waived.has(login)),
  };
}
