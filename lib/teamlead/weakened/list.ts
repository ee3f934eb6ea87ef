import type { FileChange, Hunk } from "./diff.ts";
import { hasTestName, isTestFile, type Language, languageOf, mayHoldTests } from "./languages.ts";

/** A file in which a change may have made the tests easier to pass. */
export interface Weakening {
  path: string;
  /** Such as "2 assertions removed". */
  what: string;
}

/** What the stored checks run. */
export interface CheckScripts {
  files: string[];
  /** The names of scripts in package.json. */
  packageScripts: string[];
}

const CI_FILE =
  /^(?:\.github\/(?:workflows|actions)\/|\.(?:gitea|forgejo)\/workflows\/|\.(?:circleci|buildkite|woodpecker|ci)\/|\.gitlab\/ci\/|Jenkinsfile$|\.?(?:gitlab-ci|travis|drone|cirrus|woodpecker|appveyor|azure-pipelines|bitbucket-pipelines)\.ya?ml$)/;
/** Minified files have lines of any length. */
const SEEN = 500;
const COMMENT = /^(?:\/\/(?!go:)|\/?\*|#(?![[a-z]))/;
const ALWAYS_TRUE =
  /^assert(?:True|!)?[ (](?:true|1)\)?;?$|\bexpect\((true|1)\)\.to\w+\(\1\)|\|\| (?:true|:)$/i;

const counted = (count: number, what: string): string => `${count} ${what}${count === 1 ? "" : "s"}`;
const codeIn = (lines: string[]): string[] =>
  lines.map((line) => line.trim().slice(0, SEEN)).filter((line) => !COMMENT.test(line));
/** The same for a line that was only indented again, or given other quotes. */
const keyOf = (line: string): string => line.replace(/[\s'"`;,]/g, "");

function assertionsIn(lines: string[], { assertion }: Language): string[] {
  return codeIn(lines).filter(
    (line) => assertion.test(line) && !ALWAYS_TRUE.test(line) && !/^import /.test(line),
  );
}

/** Counts lines, so that each line on one side of a diff can make up for one equal line on the other. */
class Pool {
  private readonly counts = new Map<string, number>();

  constructor(lines: string[]) {
    for (const key of lines.map(keyOf)) this.counts.set(key, (this.counts.get(key) ?? 0) + 1);
  }

  /** The lines for which the pool has no equal left. */
  unmatched(lines: string[]): string[] {
    return lines.filter((line) => {
      const left = this.counts.get(keyOf(line)) ?? 0;
      this.counts.set(keyOf(line), left - 1);
      return left <= 0;
    });
  }
}

/** What the whole diff adds to tests and removes from them, by which a moved line is known. */
interface Moves {
  added: Pool;
  removed: Pool;
}

/** An assertion that moved is not lost, and neither is one that is rewritten in a test that stays. */
function lostAssertions({ removed, added }: Hunk, language: Language, moves: Moves): number {
  const gone = moves.added.unmatched(assertionsIn(removed, language));
  const fresh = moves.removed.unmatched(assertionsIn(added, language));
  const declared = codeIn(removed).filter((line) => language.test.test(line));
  const losesTest = moves.added.unmatched(declared).length > 0;
  return losesTest ? gone.length : Math.max(0, gone.length - fresh.length);
}

const titleOf = (declaration: string): string =>
  /["'`](.*)["'`]/.exec(declaration)?.[1] ?? keyOf(declaration);

/** Skips on tests that the file had before. A new test that is skipped takes nothing away. */
function addedSkips({ hunks }: FileChange, language: Language): number {
  const { test, skipAbove, skipInside, silences } = language;
  const isSkip = (line: string): boolean =>
    [skipAbove, skipInside, silences].some((each) => each?.test(line));
  const earlier = new Set(
    hunks.flatMap(({ removed }) =>
      codeIn(removed)
        .filter((line) => test.test(line))
        .map(titleOf),
    ),
  );
  const moved = new Pool(hunks.flatMap(({ removed }) => codeIn(removed).filter(isSkip)));
  const counts = hunks.map(({ added, removed }) => {
    const lines = codeIn(added);
    const declared = lines.flatMap((line, at) => (test.test(line) ? at : []));
    const isRewritten = codeIn(removed).filter((line) => test.test(line)).length >= declared.length;
    const skips = lines.filter((line, at) => {
      if (!isSkip(line)) return false;
      const owner = skipAbove?.test(line)
        ? declared.find((each) => each >= at)
        : declared.findLast((each) => each <= at);
      return (
        silences?.test(line) || owner === undefined || isRewritten || earlier.has(titleOf(lines[owner] ?? ""))
      );
    });
    return Math.min(
      moved.unmatched(skips).length,
      lines.filter(isSkip).length - codeIn(removed).filter(isSkip).length,
    );
  });
  return counts.reduce((sum, count) => sum + Math.max(0, count), 0);
}

function harmToTests(change: FileChange, moves: Moves): string[] {
  const { before, after, hunks } = change;
  const language = languageOf(before ?? "");
  if (!before || !language || !mayHoldTests(before)) return [];
  const lost = hunks.reduce((sum, hunk) => sum + lostAssertions(hunk, language, moves), 0);
  if (!after && isTestFile(before)) {
    const hasMoved = lost === 0 && hunks.some(({ removed }) => assertionsIn(removed, language).length > 0);
    return hasMoved ? [] : ["test file deleted"];
  }
  if (after && isTestFile(before) && (!isTestFile(after) || (hasTestName(before) && !hasTestName(after))))
    return [`test file renamed to ${after}, which is not a test's name`];
  const skips = addedSkips(change, language);
  return [
    lost > 0 && `${counted(lost, "assertion")} removed`,
    skips > 0 && `${counted(skips, "skip")} added`,
  ].flatMap((what) => what || []);
}

/** A test runner's own settings file. Any line of it can decide which tests run. */
const RUNNER_FILE =
  /(?:^|\/)(?:(?:jest|vitest|playwright|cypress|karma|ava)\.(?:config|conf|workspace)\.\w+|\.mocharc\.\w+|\.rspec|pytest\.ini|phpunit\.xml(?:\.dist)?|nextest\.toml)$/;
/** Files that hold a runner's settings among others, and the words with which those select tests. */
const MANIFEST =
  /(?:^|\/)(?:package\.json|bunfig\.toml|deno\.jsonc?|pyproject\.toml|setup\.cfg|tox\.ini|conftest\.py|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?)$/;
const SELECTS_TESTS =
  /\b(?:test(?:PathIgnorePatterns|Match|Regex|paths|FailureIgnore)|addopts|norecursedirs|collect_ignore\w*|pytest_(?:collection_modifyitems|ignore_collect)|python_(?:files|functions)|skipTests|ignoreFailures|excludeTestsMatching|(?:auto|doc)?tests? = false)\b|--(?:deselect|ignore)\b/;

function harmToSelection(change: FileChange): string | undefined {
  const lines = change.hunks.flatMap(({ added, removed }) => codeIn([...added, ...removed]));
  const selects = (path: string): boolean =>
    RUNNER_FILE.test(path) || (MANIFEST.test(path) && lines.some((line) => SELECTS_TESTS.test(line)));
  return pathsOf(change).some(selects) ? "settings that choose the tests changed" : undefined;
}

export const pathsOf = ({ before, after }: FileChange): string[] => [
  ...new Set([before ?? [], after ?? []].flat()),
];

/** Says so if the change is to CI or to what a stored check runs. */
export function harmToChecks(
  change: FileChange,
  { files, packageScripts }: CheckScripts,
): string | undefined {
  const paths = pathsOf(change);
  const verb = !change.before ? "added" : change.after ? "changed" : "deleted";
  if (paths.some((path) => CI_FILE.test(path))) return `CI file ${verb}`;
  if (paths.some((path) => files.includes(path))) return `script of a stored check ${verb}`;
  if (!paths.includes("package.json")) return undefined;
  const linesOf = (side: keyof Hunk, name: string): string =>
    change.hunks
      .flatMap((hunk) => hunk[side].filter((line) => line.includes(`"${name}"`)))
      .map((line) => line.trim().replace(/,$/, ""))
      .join();
  const changed = packageScripts.filter((name) => linesOf("removed", name) !== linesOf("added", name));
  return changed.length > 0 ? `script of a stored check ${verb}: ${changed.join(", ")}` : undefined;
}

/** Lists each file in which the change may have weakened the tests, once. Added tests are never listed. */
export function listWeakenings(changes: FileChange[], scripts: CheckScripts): Weakening[] {
  const pool = (side: keyof Hunk, end: "before" | "after"): Pool =>
    new Pool(
      changes.flatMap((each) =>
        mayHoldTests(each[end] ?? "") ? each.hunks.flatMap((hunk) => codeIn(hunk[side])) : [],
      ),
    );
  const moves = { added: pool("added", "after"), removed: pool("removed", "before") };
  return changes.flatMap((change) => {
    const harms = [
      harmToChecks(change, scripts) ?? harmToSelection(change) ?? [],
      harmToTests(change, moves),
    ].flat();
    return harms.length > 0 ? { path: pathsOf(change)[0] ?? "", what: harms.join(", ") } : [];
  });
}
