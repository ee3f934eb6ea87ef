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
import { usageFault } from "../../cli/parse.ts";
import { ROLES } from "../../config/repo.ts";
import { DEFAULT_WAIT_MS } from "../../crew/mod.ts";
import type { Fields } from "../../ledger/ledger.ts";
import { Fault } from "../../util/fault.ts";
import { DEFAULT_WAIT } from "../../verbs/flags.ts";
import { LEAD_OPTIONS } from "../lead.ts";
import type { Notes } from "./notes.ts";
import { MAX_FIXES, type Terms } from "./record.ts";
import type { Role, Task } from "./tables.ts";

const TIMEOUT = optional(duration("s", `How long to wait before exit 4 (default: ${DEFAULT_WAIT})`));
const KINDS = matching(
  "KINDS",
  /^[a-z][a-z\d, -]*$/,
  "kinds such as claude,codex,codex",
  "First launch a worker for each of these kinds that the pool lacks; a kind may repeat",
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
  "max-fixes": optional(count(`Stop and ask after this many fix rounds (default: ${MAX_FIXES})`)),
};

export const NAMED = {
  task: positional(optional(text("NAME", "The task (default: your only open one)"))),
  ...LEAD_OPTIONS,
};

/** What `start` and `run` share. */
const BEGINNING = {
  repo: defaulted(text("PATH", "The shared checkout"), "."),
  base: optional(
    text("BRANCH", "The branch to start from and merge into (default: the repository's default)"),
  ),
  permission: optional(text("WORDS", "For a repository that the operator does not own: their exact words")),
  "read-only": toggle("Build and verify on a local branch; never push or release"),
  "phase-1": toggle("Have a design note and a test plan written before the developer starts"),
};

export const START_OPTIONS = {
  issue: positional(
    optional(
      text(
        "ISSUE",
        "An issue's number or URL, a task file, or - for standard input; only --verify does without",
      ),
    ),
  ),
  branch: optional(
    matching(
      "NAME",
      /^\w[\w./-]{0,99}$/,
      "a branch name",
      "The branch to work on (default: issue-<number>, or task/<title>)",
    ),
  ),
  verify: toggle("The branch exists already: take it through review, the gate and the merge"),
  ...BEGINNING,
  ...DECIDING,
  ...LEAD_OPTIONS,
};

export const RUN_OPTIONS = {
  tasks: positional(
    repeated(
      text("TASK", "An issue's number or URL, a task file or a task's name. With none, the run goes on"),
    ),
  ),
  label: optional(text("NAME", "Also take every open issue that has this label")),
  ...BEGINNING,
  ...DECIDING,
  wait: toggle("A run always waits"),
  note: optional(text("TEXT", "Add this to the first briefs of every new task")),
  fold: toggle("A run always lets a lone worker that is no author review and test in turn"),
  ...LEAD_OPTIONS,
};

export const AMEND_OPTIONS = {
  note: text("TEXT", "What is to change. It is in every later brief of the task"),
  now: toggle("Interrupt the workers that are on the task, and keep the developer's work"),
  wait: DECIDING.wait,
  timeout: TIMEOUT,
  ...NAMED,
};

export const WAIT_OPTIONS = {
  timeout: TIMEOUT,
  "for-reset": toggle("Wait through a spent quota, and brief the same worker again when it is back"),
  ...NAMED,
  task: positional(optional(text("NAME", "The task (default: whichever of your open ones needs you first)"))),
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
  approve: toggle(
    "On the operator's word: allow the protected paths of this commit, this text of an outsider's issue, or a merge without a review",
  ),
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

export function termsOf(verb: string, flags: Values<typeof BEGINNING> & Deciding): Terms {
  const { repo, base, permission, hire, "read-only": readOnly, "phase-1": prepares } = flags;
  if (permission !== undefined && readOnly)
    throw usageFault(`teamlead.sh task ${verb}`, "--permission and --read-only exclude each other");
  return {
    repo,
    base,
    permission,
    hire,
    readOnly,
    prepares,
    notes: notesFrom(flags),
    terms: termsFrom(flags),
  };
}
