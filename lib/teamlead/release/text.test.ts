import { expect, test } from "bun:test";
import { changeText } from "./text.ts";

const report = (rest) =>
  `Role: developer\n\n## Findings\n\nNone\n\n## Summary\n\n${rest}\n\nREPORT: /r/1.md\n`;
const PROPOSAL = "Title: feat: add `totals`\n\n## Summary\n\nAdds them.\n\n## Test plan\n\n- [x] Ran it";

test.each([
  ["as the brief shows it", report(`Two commits.\n\n## Pull request\n\n${PROPOSAL}`)],
  [
    "with CRLF and bold",
    report(`x\n\n### Pull Request:\n${PROPOSAL.replace("Title:", "**Title:**")}`).replaceAll("\n", "\r\n"),
  ],
  ["in a fence", report(`x\n\n## Pull request\n\n\`\`\`markdown\n${PROPOSAL}\n\`\`\``)],
])("the developer's title and body are taken %s", (_, text) => {
  expect(changeText({ reports: [text, report("Mended it.")], title: "Totals", issue: 7 })).toMatchObject({
    title: "feat: add `totals`",
    body: "## Summary\n\nAdds them.\n\n## Test plan\n\n- [x] Ran it\n\nCloses #7",
  });
});

test("reports without them give the task's title and their summaries", () => {
  const reports = [report("Added it, for #7."), report("Mended it.")];
  expect(changeText({ reports, title: "Totals", issue: 7 })).toMatchObject({
    title: "Totals",
    body: "Added it, for #7.\n\nMended it.",
  });
});

test("the design note and the advisories follow, masked, and within what GitHub accepts", () => {
  const long = `ghp_${"a1B2".repeat(9)} ${"word ".repeat(50_000)}`;
  const { body, appendix } = changeText({
    reports: [report(long)],
    title: "T",
    designNote: report(long),
    advisories: long,
  });
  expect(appendix).toMatch(/^## Design note\n\n\[redacted\] word[\s\S]*## Advisories[\s\S]*AI agents/);
  expect(body + appendix).not.toContain("ghp_");
  expect((body + appendix).length).toBeLessThan(65_000);
});
