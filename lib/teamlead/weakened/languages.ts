/** How tests look in one family of languages. Each pattern is tried on one line, without its indentation. */
export interface Language {
  extensions: string;
  assertion: RegExp;
  /** The first line of a test. */
  test: RegExp;
  /** Skips the test that is declared on this line or a later one. */
  skipAbove?: RegExp;
  /** Skips the test that this line is in. */
  skipInside?: RegExp;
  /** Silences other tests, so it counts on a new test too. */
  silences?: RegExp;
}

const LANGUAGES: Language[] = [
  {
    extensions: "js jsx mjs cjs ts tsx mts cts",
    assertion:
      /\b(?:expect\w*|assert\w*)[.(<]|\.should[.(]|\.expect\(|\bt\.(?:is|not|ok|true|false|throws|(?:deepE|e)qual)\w*\(/,
    test: /^[xf]?(?:it|test|describe|context|suite)\b[.(]/,
    skipAbove:
      /^x(?:it|test|describe|context)\b|^(?:it|test|describe|context|suite)(?:\.\w+)*\.(?:skip|skipIf|runIf|if|todo|todoIf|fixme|failing|fails)\b|\bskip: true/,
    skipInside: /\b(?:this|t|ctx|context)\.skip\(/,
    silences: /^f(?:it|describe)\(|^(?:it|test|describe|context|suite)(?:\.\w+)*\.only\b/,
  },
  {
    extensions: "py",
    assertion: /^assert\b|\bassert\w+\(|\bpytest\.(?:raises|warns|fail)\(|\bself\.fail\(/,
    test: /^(?:async )?def test|^class \w*Test/,
    skipAbove: /^@(?:\w+\.)*(?:skip\w*|xfail|expectedFailure)\b/,
    skipInside:
      /\b(?:pytest\.(?:skip|xfail|importorskip)|skipTest)\(|\braise (?:unittest\.)?SkipTest|\bmarks=.{0,40}\.(?:skip|xfail)/,
    silences: /^pytestmark\b.*\b(?:skip|xfail)|^collect_ignore|^__test__ = False/,
  },
  {
    extensions: "go",
    assertion: /\b[tb]\.(?:Error|Fatal|Fail)\w*\(|\b(?:assert|require)\w*[.(]|\b(?:Expect|check[A-Z]\w*)\(/,
    test: /^func (?:\(.*\) )?(?:Test|Fuzz|Example)/,
    skipInside: /\b(?:[tbf]|T\(\))\.Skip\w*\(/,
    silences: /^\/\/go:build ignore/,
  },
  {
    extensions: "rs",
    assertion: /\b(?<!debug_)assert\w*!|\.assert\w*\(/,
    test: /^(?:pub )?(?:async )?fn /,
    skipAbove: /^#\[(?:ignore|cfg_attr\(.*\bignore)\b/,
  },
  {
    extensions: "java kt scala groovy cs",
    assertion: /\b(?:assert\w*|verify|fail) ?[({<]|^assert |\bAssert\.|\.Should\w*\(|\bshould[A-Z]\w*/,
    test: /\b(?:void|fun|def|Task|class) /,
    skipAbove:
      /^@(?:[\w.]+\.)?(?:Ignore|Disabled\w*)\b|^\[(?:Ignore|Explicit)\b|\bSkip = "|^@Test\(.*enabled ?= ?false/,
    skipInside: /\bassume(?:True|False|That)\(|\bAssert\.(?:Ignore|Inconclusive)\(/,
  },
  {
    extensions: "rb",
    assertion: /^(?:assert|refute)\w*\b|\bexpect ?[({]|\bis_expected\b|\.(?:should|must|wont)\w*\b/,
    test: /^(?:def test|[xf]?(?:it|test|specify|describe|context)\b[ (])/,
    skipAbove: /^x(?:it|specify|describe|context)\b|, (?::skip\b|skip: )/,
    skipInside: /^(?:skip|pending|omit)\b/,
    silences: /^f(?:it|describe|context)\b[ (]/,
  },
  {
    extensions: "php",
    assertion: /\b(?:assert\w*|expect\w*)\(/,
    test: /\bfunction |^(?:it|test)\(/,
    skipInside: /\bmarkTest(?:Skipped|Incomplete)\(|->skip\(/,
  },
  {
    extensions: "c cc cpp cxx m mm swift",
    assertion:
      /\b(?:(?:ASSERT|EXPECT|REQUIRE|CHECK|TEST_ASSERT|XCTAssert)\w*|assert)\(|^#(?:expect|require)\(/,
    test: /^TEST\w*\(|\bfunc /,
    skipAbove: /\bDISABLED_|\.disabled\(/,
    skipInside: /\b(?:GTEST_SKIP|XCTSkip\w*)\(/,
  },
  {
    extensions: "sh bash bats",
    assertion: /^(?:! )?(?:test |\[\[? |assert|diff |cmp |grep -q)|\|\| (?:exit|fail|return)\b/,
    test: /^@test |^test\w*\(\)/,
    skipInside: /^(?:skip\b|exit 0\b)/,
  },
];

export function languageOf(path: string): Language | undefined {
  const extension = /\.(\w+)$/.exec(path)?.[1] ?? "";
  return LANGUAGES.find(({ extensions }) => extensions.split(" ").includes(extension));
}

const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|e2e|[\w.]+[.-][Tt]ests?|Tests)\//;
const SUPPORT_FOLDER = /(?:^|\/)(?:_*fixtures_*|testdata|__mocks__|node_modules|vendor)\//;
const TEST_NAME =
  /(?:^|\/)(?:test_[^/]*|tests?|conftest)\.\w+$|(?:[._-](?:tests?|spec|cy)|[a-z\d](?:Tests?|Spec|IT))\.\w+$|\.bats$/;

export function isTestFile(path: string): boolean {
  const isPlaced = TEST_FOLDER.test(path) && !SUPPORT_FOLDER.test(path);
  return languageOf(path) !== undefined && (isPlaced || TEST_NAME.test(path));
}

/** Whether a test runner would pick the file up by its name, wherever it is. */
export const hasTestName = (path: string): boolean => TEST_NAME.test(path);

/** Rust keeps unit tests in the file that they test. */
export const mayHoldTests = (path: string): boolean => isTestFile(path) || path.endsWith(".rs");
