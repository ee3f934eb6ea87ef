import { oneLine } from "../util/text.ts";
import { type Limit, toLimit } from "./limit.ts";

/**
 * What gets a failed turn going again. `sign_in`: a person renews the CLI's credentials. `retry`: the fault
 * is likely to pass, so the same worker can be told to go on. `hand_on`: this session would fail again.
 */
export type Remedy = "sign_in" | "retry" | "hand_on";

/** A turn that the CLI ended with an error of its own. */
export interface Failure {
  /** The CLI's words, on one line. */
  message: string;
  remedy: Remedy;
}

/** At most one of the two is set. */
export interface TurnError {
  limit: Limit | null;
  failure: Failure | null;
}

export const NO_ERROR: TurnError = { limit: null, failure: null };

const MAX_MESSAGE = 500;

const anyOf = (...phrases: string[]): RegExp => new RegExp(phrases.join("|"), "i");
/** An HTTP status, but not the same digits in a port, a path, a time or a count. */
const status = (codes: string): string => `(?:^|[ (]|"code":)(?:${codes})(?![\\w.-]| tokens)`;

/** The wordings are those in the CLIs' own programs. The first row that fits decides. */
const CAUSES: [RegExp, Remedy | "quota"][] = [
  [/not your usage limit/, "retry"],
  [anyOf("context (?:limit|window|length)", "too (?:long|large)"), "hand_on"],
  [
    anyOf(
      "(?:hit|reached) (?:your|the) .{0,40}(?:limit|cap)\\b",
      "(?:usage|spend|weekly|session|hour) limit|limit reached",
      "out of (?:\\w+ ){0,2}(?:credits|usage)",
      "credit balance",
      "quota",
      "(?:usage|balance) (?:is )?(?:exhausted|exceeded)",
      "used all your",
      "(?:include|needs|requires) (?:extra usage|usage credits)",
      "usage allocation",
      "rate.limit",
      status("402|429"),
    ),
    "quota",
  ],
  [/temporarily/i, "retry"],
  [
    anyOf(
      "/login",
      "\\b(?:log|sign)(?:ged|ed)? ?in\\b",
      "authenticat",
      "unauthori[sz]ed",
      "api key|credentials",
      "token (?:has )?(?:expired|revoked)",
      status("401"),
    ),
    "sign_in",
  ],
  [
    anyOf(
      status("408|409|5\\d\\d"),
      "overloaded|at capacity|high (?:load|demand)|is busy",
      "stream|connect|network|fetch failed|terminated|timed out|timeout",
      "server error|try (?:sending )?again|no response|empty (?:or malformed )?response",
    ),
    "retry",
  ],
];

/** Sorts a CLI's error message into a spent quota or a failure. Pass only the CLI's own words, never a reply. */
export function classifyError(words: string): TurnError {
  const message = oneLine(words).slice(0, MAX_MESSAGE).toWellFormed();
  const cause = CAUSES.find(([pattern]) => pattern.test(message))?.[1] ?? "hand_on";
  return cause === "quota"
    ? { limit: toLimit(message), failure: null }
    : { limit: null, failure: { message, remedy: cause } };
}
