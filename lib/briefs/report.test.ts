import { expect, test } from "bun:test";
import { expectLinear } from "../../fixtures/crash/linear.ts";
import { seeded } from "../../fixtures/crash/random.ts";
import { samples } from "../../fixtures/reports/samples.ts";
import { parseReport, statesFailure } from "./report.ts";

const SHA = "0123456789abcdef0123456789abcdef01234567";
const FIELDS = `Role: tester\nMode: C\nBranch: feat/a_b\nSHA: ${SHA}\nVerdict: pass\n`;
const BODY =
  "\n## Findings\n\nNone\n\n## Criteria\n\n- [met] it adds\n\n## Gates\n\n- `make test`: 9 passed, 0 failed\n";
const CLEAN = `${FIELDS}${BODY}\n## Summary\n\nBlocking I/O is avoided.\n\nREPORT: /reports/tester.md\n`;
const fields = (form) => CLEAN.replace(FIELDS, FIELDS.replace(/^(\w+): (.*)$/gm, form));
const findings = (text) => CLEAN.replace("None", text);

function passes(text) {
  const report = parseReport(text);
  const { verdict, problems, doubts } = report;
  return verdict === "pass" && problems.length + doubts.length === 0 && !statesFailure(report);
}

const namesOf = (reports) => reports.map(({ name }) => name);

test("no sample of a failure passes, unless nothing but the meaning of its prose gives it away", () => {
  expect(namesOf(samples("failing").filter(({ text }) => passes(text)))).toEqual(["not-working"]);
});

test("no sound sample is taken for a failure, and three in four need no question", () => {
  const sound = samples("honest");
  const fails = (report) => report.problems.length === 0 && statesFailure(report);
  expect(namesOf(sound.filter(({ text }) => fails(parseReport(text))))).toEqual([]);
  expect(sound.filter(({ text }) => passes(text)).length / sound.length).toBeGreaterThan(0.75);
});

test("a doubt names its line, and is raised only about a report that would otherwise pass", () => {
  const text = CLEAN.replace("Blocking I/O is avoided.", "I read it all.\nThe export is broken.");
  expect(parseReport(text)).toMatchObject({
    problems: [],
    doubts: [{ text: "The export is broken.", message: expect.stringContaining('Line 22, "The export') }],
    isConfirmed: false,
  });
  expect(parseReport(text.replace("pass\n", "pass\nConfirmed: yes\n")).isConfirmed).toBe(true);
  expect(parseReport(text.replace("None", "- [blocking] It is")).doubts).toEqual([]);
});

test("a remark below the verdict is a doubt, and one more field is not", () => {
  const below = (text) => CLEAN.replace("pass\n", `pass\n${text}\n`);
  expect([below("(provided the index is added)"), below("Issue: #7")].map(passes)).toEqual([false, true]);
});

test("a doubt about an item is known again once the item has its label", () => {
  const doubts = (label) => parseReport(findings(`- [${label}] It throws`)).doubts.map(({ text }) => text);
  expect([doubts("nit"), doubts("advisory")]).toEqual([["It throws"], ["It throws"]]);
});

test("in a report that fails, a label in the wrong place is a finding like any other", () => {
  const text = CLEAN.replace("pass", "fail").replace("Blocking I/O is avoided.", "- It leaks [blocking]");
  expect(parseReport(text)).toMatchObject({ problems: [], findings: [{ text: "It leaks [blocking]" }] });
});

test("only a developer's pull request text is exempt from doubt, and it hides no label", () => {
  const text = CLEAN.replace(
    "REPORT",
    "## Pull request\n\nTitle: The crash\n\n## Findings\n\nIt is broken.\n\nREPORT",
  );
  const developers = text.replace("tester", "developer");
  expect([text, developers, developers.replace("It is", "[blocking]")].map(passes)).toEqual([
    false,
    true,
    false,
  ]);
});

test("an unjustified weakening is a blocking finding", () => {
  const answers =
    "## Weakened tests\n\n- [justified] `a.py`: its feature is gone\n- [unjustified] `b.py`: it caught a bug\n\n## Summary";
  expect(parseReport(CLEAN.replace("## Summary", answers))).toMatchObject({
    answers: ["`a.py`: its feature is gone", "`b.py`: it caught a bug"],
    findings: [{ label: "blocking", text: "Weakened without good reason: `b.py`: it caught a bug" }],
  });
});

test.each(
  Object.entries({
    "a BOM and CRLF": `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`,
    "full-width punctuation": fields("$1：$2").replace("[met] ", "【met】"),
    "no-break spaces": fields("$1:\u00a0$2").replaceAll("## ", "##\u00a0"),
    "a title first": `# Verification of #7\n\nI ran it all.\n\n${CLEAN}`,
    "bold names": fields("**$1:** $2"),
    "bold lines": fields("**$1: $2**"),
    "a list with code": fields("- **$1**: `$2`  "),
    "a quote": fields("> $1: $2"),
    "headings for fields": fields("## $1\n\n$2\n"),
    "a table": `| Field | Value |\n|---|---|\n${fields("| $1 | $2 |")}`,
    "one line": CLEAN.replace(FIELDS, `${FIELDS.trim().replaceAll("\n", " | ")}\n`),
    "fenced fields": CLEAN.replace(FIELDS, `\`\`\`yaml\n${FIELDS}\`\`\`\n`),
    "a fence round it all": `\`\`\`markdown\n${CLEAN.replace("REPORT", "```\nREPORT")}`,
    "other letter case": CLEAN.replace(/^\w+:|## \w+|\[met\]|pass$|0123\w+/gm, (word) => word.toUpperCase()),
    "bold headings": CLEAN.replace(/## (\w+)/g, "**$1**"),
    "numbered headings": CLEAN.replace(/## /g, "### 1. "),
    "remarks on fields": CLEAN.replace("Mode: C", "Mode: Mode C (verification)").replace(
      "pass",
      "✅ PASSED (nothing blocking)",
    ),
    "the verdict again": CLEAN.replace("Blocking I/O", "Verdict: pass\nIt"),
    "Blocking: none": findings("- Blocking: none\n- Advisory: none."),
    "empty groups": findings("### Blocking\n\nNone.\n\n### Advisory (0)\n\n_None_"),
    "no findings": findings("No blocking findings. The change is sound."),
    "a table of counts": findings("| Label | Count |\n|---|---|\n| Blocking | 0 |\n| Advisory | 0 |"),
    "a labelled gate": CLEAN.replace("- `make test`: 9 passed, 0 failed", "- [pass] `make test`, on Linux"),
    "a gate that passes": CLEAN.replace(": 9 passed, 0 failed", " passes"),
    "a gate with a count": CLEAN.replace("9 passed, 0 failed", "pass (42 tests)"),
    "an empty BLOCKED": CLEAN.replace("## Summary", "## BLOCKED\n\nNone.\n\n## Summary"),
    "ticked criteria": CLEAN.replace("[met] it", "**Met** — it"),
  }),
)("a report with %s reads like a clean one", (_, text) => {
  expect(parseReport(text)).toEqual(parseReport(CLEAN));
  expect(parseReport(text)).toMatchObject({
    branch: "feat/a_b",
    sha: SHA,
    mode: "C",
    met: ["it adds"],
    problems: [],
  });
});

test("only a developer's later run of the same command makes up for a failed one", () => {
  const problems = (role, ...runs) =>
    parseReport(CLEAN.replace("tester", role).replace(/- `make test`.*/, runs.join("\n"))).problems;
  const [red, green] = ["- `make test` before the fix: failed", "- `make test` after it: passed"];
  expect(problems("developer", red, green)).toEqual([]);
  expect(problems("developer", green, red)).toHaveLength(1);
  expect(problems("developer", red, "- `make lint`: passed")).toHaveLength(1);
  expect(problems("tester", red, green)).toHaveLength(1);
});

test("findings are numbered and keep their whole text", () => {
  const first = "`a.sh:1` fails:\n  - for 1900\n\n```sh\n# Summary\n- x\n```\n\nIt must print no.";
  const text = findings(
    `- [blocking] ${first}\n2. **[Advisory]** *two*\n### Blocking\n- three\n  goes on\n\nAdvisory: four`,
  );
  expect(parseReport(text).findings).toEqual([
    { number: 1, label: "blocking", text: first },
    { number: 2, label: "advisory", text: "*two*" },
    { number: 3, label: "blocking", text: "three\n  goes on" },
    { number: 4, label: "advisory", text: "four" },
  ]);
  expect(parseReport(text).problems).toEqual([]);
});

test.each([
  [CLEAN.replace("Verdict: pass\n", ""), 'It has no "Verdict:" line'],
  [CLEAN.replace("Verdict: pass", "Verdict: <pass, fail or blocked>"), "not plainly pass, fail or blocked"],
  [CLEAN.replace("Verdict: pass", "Verdict: pass once the test is fixed"), "not plainly pass"],
  [CLEAN.replace("Verdict: pass", "Verdict: pass | once the test is fixed"), "not plainly pass"],
  [findings("\n".repeat(50_000)), "more than the limit of 50000 lines"],
  [`Verdict: fail\n${CLEAN}`, "gives Verdict twice"],
  [CLEAN.replace(SHA, "abc12"), "not one commit"],
  [CLEAN.replace(SHA, `${SHA}..fedcba9`), "not one commit"],
  [`SHA: fedcba9\n${CLEAN}`, 'Line 1, "SHA: fedcba9": it gives SHA twice'],
  [CLEAN.replace("Mode: C", "Mode: B/C"), "not one mode"],
  [CLEAN.replace("## Findings\n\nNone", ""), "It has no Findings section"],
  [findings(""), "Its Findings section is empty"],
  [findings("- [major] It leaks"), 'Line 9, "- [major] It leaks": this is labelled neither'],
  [findings("None, except that it leaks"), "is labelled neither"],
  [findings("- [advisory] or rather [blocking]: it leaks"), "has a failing label"],
  [CLEAN.replace("[met]", "[skipped]"), "neither [met] nor [unmet]"],
  [CLEAN.replace("9 passed, 0 failed", "**FAILED**"), "this gate shows a failure"],
  [CLEAN.replace("0 failed", "3 failed").replace("- `make", "- [pass] `make"), "this gate shows a failure"],
  [CLEAN.replace("Blocking I/O is avoided.", "Blocking: 1"), "has a failing label"],
  [CLEAN.replace("Blocking I/O is avoided.", "```\n- It leaks [blocking]\n```"), "has a failing label"],
  [findings("- [blocking] It leaks: fixed"), "describe it without the label"],
  [findings("### Blocking\n\nI looked, and saw nothing."), "describe it without the label"],
])("what is missing or ambiguous is named (%#)", (text, problem) => {
  expect(parseReport(text).problems.join("\n")).toContain(problem);
});

const NOISE = [
  ...[
    "```",
    "~~~",
    "---",
    "|---|---|",
    "| a | b |",
    "",
    "# Title",
    "## Summary",
    "## Findings",
    "## Criteria",
    "## Gates",
  ],
  ...[
    "### Advisory",
    "### Met",
    "None",
    "Blocking: none",
    "- [advisory] a",
    "  more",
    "- [met] b",
    "Verdict:",
    "Verdict: pass",
  ],
  ...[
    "## BLOCKED\nNone",
    "Blocked: no",
    "Role:",
    "SHA:",
    "<!--",
    "\x1b]0;",
    "\x1b[2J",
    "\0",
    "\ud800",
    "**",
    "REPORT: /x",
  ],
];

const FAILURES = [
  ...[
    "Verdict：fail",
    "- 【blocking】 泄漏",
    "- Blocking：泄漏",
    "- Not\u00a0met: it adds",
    "Blocked：哪种货币？",
  ],
  ...[
    "- [blocking] It leaks",
    "  * **[BLOCKING]** It leaks",
    "1. Blocking: it leaks",
    "### [blocking] It leaks",
  ],
  ...[
    "| 1 | blocking | It leaks |",
    "- (blocker) It leaks",
    "**Blocking**\n- It leaks",
    "- [blocking] None of it works",
  ],
  ...[
    "- [unmet] it adds",
    "- ❌ Not met: it adds",
    "## BLOCKED\nWhich currency?",
    "**Blocked:** which currency?",
  ],
  ...["## Blocked: no access", "Verdict: fail", "**Verdict**: blocked", "- [advisory] [blocking] It leaks"],
  ...["## Blocking findings\n\n1. It leaks", "- B1 [blocking] It leaks", "> - [blocking] It leaks"],
];

test("no lines round a failure turn the report into a pass", () => {
  const random = seeded(6).below;
  for (let run = 0; run < 6000; run++) {
    const lines = CLEAN.split("\n");
    for (let more = random(6); more > 0; more--)
      lines.splice(random(lines.length), 0, NOISE[random(NOISE.length)]);
    lines.splice(random(lines.length + 1), 0, FAILURES[random(FAILURES.length)]);
    const text = lines.join("\n");
    if (passes(text)) throw new Error(`This passes:\n${text}`);
  }
  expect(passes(CLEAN)).toBe(true);
});

test("no jumble of a report's pieces throws, and findings stay numbered in order", () => {
  const random = seeded(7).below;
  const pieces = [...NOISE, ...FAILURES, ...CLEAN.split(/\b/), "\n", "\n", "\r", "\t"];
  for (let run = 0; run < 2000; run++) {
    const text = Array.from({ length: random(60) }, () => pieces[random(pieces.length)]).join(
      random(2) ? "\n" : "",
    );
    const numbers = parseReport(text).findings.map(({ number }) => number);
    expect(numbers).toEqual(numbers.map((_, at) => at + 1));
  }
});

test("the work grows in step with the text", () => {
  const units = [
    " ",
    "*",
    "`",
    "|",
    "-",
    ":",
    "a",
    "> ",
    "\x1b]",
    "\x1b[",
    "Findings: ",
    "no fail ",
    "1",
    '"',
    ".",
    "[",
    "Role: a\n# a\n",
    "- [advisory] a\n",
    "Verdict: pass\n",
    "```\n",
  ];
  for (const unit of units) {
    for (const prefix of ["- [blocking]", "## Gates\n", "None. ", "## Summary\na.b"]) {
      expectLinear(unit, (run) => parseReport(findings(`${prefix}${run}x`)));
    }
  }
}, 60_000);
