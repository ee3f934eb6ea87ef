import { expect, test } from "bun:test";
import { authorityValues } from "./authority.ts";
import { composeBrief } from "./compose.ts";

const SHA = "4f2a9c1d0b7e4f2a9c1d0b7e4f2a9c1d0b7e4f2a";
const VALUES = {
  ...authorityValues({ repo: "acme/app", authorized: true }),
  SHARED_CHECKOUT: "/work/app",
  ISSUE: "#7",
  BRANCH: "feat/totals",
  WORKTREE: "/work/tree",
  REPORT: "/reports/new.md",
};
const brief = (role, more = {}) => composeBrief(role, { ...VALUES, ...more }, "/reports");
const text = (role, more) => brief(role, more).content;

test("a brief carries only its own mode", () => {
  const marks = {
    developer: { implement: "smallest change", fix: "reproduce each blocking finding" },
    reviewer: { A: "Write the design note", B: "Review the branch" },
    tester: { A: "Write the test plan", B: "format-patch", C: "Verify the branch" },
    release: { open: "gh pr create", merge: "gh pr merge" },
  };
  for (const [role, modes] of Object.entries(marks)) {
    for (const MODE of Object.keys(modes)) {
      const content = text(role, { MODE });
      expect(Object.keys(modes).filter((mode) => content.includes(modes[mode]))).toEqual([MODE]);
      expect(content).not.toContain("{{");
    }
  }
});

test.each([
  ["reviewer", {}, "2", "B"],
  ["tester", {}, "2", "C"],
  ["tester", { PHASE: "Phase 1" }, "1", "A"],
  ["tester", { MODE: "mode b (tests first)" }, "1", "B"],
  ["reviewer", { ISSUE: "#7, Mode A only" }, "1", "A"],
  ["developer", { FINDINGS: "It crashes" }, "1", "fix"],
])("the %s with %j is in phase %s, mode %s", (role, values, phase, mode) => {
  expect(text(role, values)).toContain(`- Phase: ${phase}\n- Mode: ${mode}\n`);
});

test("findings go in whole, and a seal that they quote is not this brief's", () => {
  const FINDINGS = "- [blocking] {{SHA}} is wrong\n\nREPORT: /reports/old.md";
  const { content, report, branch } = brief("reviewer", { SHA, FINDINGS });
  expect(content).toContain(FINDINGS);
  expect(content).toContain(`- SHA: \`${SHA}\``);
  expect([report, branch]).toEqual(["/reports/new.md", "feat/totals"]);
});

test("the whole release opens the pull request and merges only the verified commit", () => {
  const content = text("release", { SHA, MERGE_METHOD: "squash", REPO: "acme/app", BASE: "origin/next" });
  expect(content).toContain("gh pr create --repo acme/app --head feat/totals --base next ");
  expect(content.match(/`gh pr [^`]*/g).filter((command) => !command.includes("--repo acme/app"))).toEqual(
    [],
  );
  expect(content).toContain(`gh pr merge feat/totals --repo acme/app --squash --match-head-commit ${SHA}`);
  expect(() => text("release", { SHA: SHA.slice(0, 9) })).toThrow("a full SHA");
});

test("without ownership or permission nothing is pushed, posted or released", () => {
  const stranger = { repo: "them/app", authorized: false };
  const readOnly = authorityValues(stranger);
  expect(text("developer", readOnly)).not.toContain("git push");
  expect(text("reviewer", { ...readOnly, POST_TO: "them/app#7" })).not.toContain("them/app#7");
  expect(() => text("release", readOnly)).toThrow("A read-only round has no release");
  expect(text("developer", authorityValues(stranger, "You may push to them/app"))).toContain("git push");
});
