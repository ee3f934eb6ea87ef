import * as v from "valibot";
import {
  choice,
  commaList,
  count,
  defaulted,
  duration,
  matching,
  type Option,
  optional,
  pair,
  positional,
  repeated,
  text,
  toggle,
  type Values,
} from "../../cli/options.ts";
import { DEFAULT_WAIT_MS } from "../../crew/mod.ts";
import type { Fields } from "../../ledger/ledger.ts";
import { Fault } from "../../util/fault.ts";
import { DEFAULT_WAIT } from "../../verbs/flags.ts";
import { LEAD_OPTIONS } from "../lead.ts";
import type { Notes } from "./notes.ts";
import { ROLES, type Role, type Task } from "./tables.ts";

const TIMEOUT = optional(duration("s", `How long to wait before exit 4 (default: ${DEFAULT_WAIT})`));
const KINDS = matching(
  "KINDS",
  /^[a-z][a-z\d, -]*$/,
  "kinds such as claude,codex,codex",
  "First launch a worker for each of these kinds that no free worker is of; a kind may repeat",
);
const HIRE: Option<string[]> = { ...KINDS, schema: v.pipe(KINDS.schema, v.transform(commaList)) };

/** What `start` and `next` share. */
const DECIDING = {
  wait: toggle("Then wait, as `task wait` does"),
  timeout: TIMEOUT,
  note: optional(text("TEXT", "Add this to every brief that the command opens")),
  "note-for": repeated(pair("ROLE=TEXT", "Add this to one role's next brief, now or later")),
  hire: optional(HIRE),
  fold: toggle("With too few workers, let one that is no author review and test in turn"),
  until: optional(choice(["pr", "merge"], "Where the release stops (default: merge)")),
  "max-fixes": optional(count("Stop and ask after this many fix rounds (default: 5)")),
};

export const NAMED = {
  task: positional(optional(text("NAME", "The task (default: your only open one)"))),
  ...LEAD_OPTIONS,
};

export const START_OPTIONS = {
  issue: positional(text("ISSUE", "An issue's number or URL, a task file, or - for standard input")),
  repo: defaulted(text("PATH", "The shared checkout"), "."),
  branch: optional(
    matching(
      "NAME",
      /^\w[\w./-]{0,99}$/,
      "a branch name",
      "The branch to work on (default: issue-<number>, or task/<title>)",
    ),
  ),
  base: optional(
    text("BRANCH", "The branch to start from and merge into (default: the repository's default)"),
  ),
  permission: optional(text("WORDS", "For a repository that the operator does not own: their exact words")),
  "read-only": toggle("Build and verify on a local branch; never push or release"),
  "phase-1": toggle("Have a design note and a test plan written before the developer starts"),
  ...DECIDING,
  ...LEAD_OPTIONS,
};

export const WAIT_OPTIONS = {
  timeout: TIMEOUT,
  "for-reset": toggle("Wait through a spent quota, and brief the same worker again when it is back"),
  ...NAMED,
};

export const NEXT_OPTIONS = {
  id: optional(
    text("ID", "From the printed command. It makes the step happen once, however often it is run"),
  ),
  retry: repeated(
    choice(ROLES, "Brief this seat again, with your answer in --note. A gone worker's seat is handed on"),
  ),
  "hand-on": repeated(
    choice(
      ROLES,
      "Stop this seat's worker, save its edits, and give the seat to the worker with the most headroom",
    ),
  ),
  relabel: repeated(pair("ROLE:N=LABEL", "Make a finding blocking or advisory")),
  reason: optional(text("TEXT", "Why, for --relabel. It goes in the round log")),
  approve: toggle("On the operator's word: let the present commit, and no later one, change protected paths"),
  ...DECIDING,
  ...NAMED,
};

type Deciding = Values<typeof DECIDING>;

export function timeoutOf({ wait, timeout }: Pick<Deciding, "wait" | "timeout">): number {
  return wait ? (timeout ?? DEFAULT_WAIT_MS) : 0;
}

export function termsFrom(flags: Deciding): Fields<Task> {
  const terms = { until: flags.until, max_fixes: flags["max-fixes"], folds: flags.fold ? 1 : undefined };
  return Object.fromEntries(Object.entries(terms).filter(([, value]) => value !== undefined));
}

export function notesFrom(flags: Deciding): Notes {
  const addressed = flags["note-for"].map(([to, words]): [Role, string] => {
    const role = ROLES.find((known) => known === to);
    if (role) return [role, words];
    throw new Fault("usage_error", `"${to}" in --note-for is no role`, {
      kind: "usage",
      next: `Use one of ${ROLES.join(", ")}`,
    });
  });
  return { all: flags.note, addressed };
}
