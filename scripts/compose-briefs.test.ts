import { expect } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { SHARED } from "../fixtures/round/round.ts";
import { pathOf } from "../tools/executables.ts";

const TEMPLATES = join(dirname(pathOf("compose-briefs.sh")), "templates");
const DEVELOPER = { WORKTREE: "/work/tree", REPORT: "/reports/developer.md" };

function compose(stage, values, templates = TEMPLATES, env = {}) {
  const args = [templates, stage.write("values.json", values), join(stage.dir, "out dir")];
  return stage.run("compose-briefs.sh", args, { pane: null, env });
}

scene("a values file as people write it gives the same briefs as a clean one", async (stage) => {
  const issue = "修复 && $& {{BRANCH}}";
  const roles = Object.fromEntries(
    ["developer", "reviewer", "tester", "release"].map((role) => [
      role,
      { ISSUE: issue, WORKTREE: "/work/a tree", REPORTS_DIR: "/reports", REPORT: `/reports/${role}.md` },
    ]),
  );
  const read = ({ json }) =>
    [json.common, ...Object.values(json.briefs)].map((path) => readFileSync(path, "utf8"));
  const clean = await compose(stage, { shared: { ...SHARED, ISSUE: 7 }, roles });
  expect(clean).toMatchObject({ exit: 0, json: { common: join(stage.dir, "out dir/COMMON.md") } });
  expect(clean.json.briefs.tester).toBe(join(stage.dir, "out dir/brief-tester.md"));
  expect(clean.stderr).toContain("The reviewer has no SHA");
  const texts = read(clean);
  expect(texts[0]).toContain("owner of acme/app");
  for (const text of texts.slice(1)) expect(text).toContain(`- Issue: ${issue}\n`);

  const messy = `\ufeff// round 1\r\n{"shared": ${JSON.stringify(SHARED)},\r\n\r\n"roles": ${JSON.stringify(roles)},}\r\n`;
  expect(read(await compose(stage, messy, "built-in"))).toEqual(texts);

  stage.write("mine/COMMON.md", "\ufeffBe {{TONE}}.\r\n");
  stage.write("mine/brief-scribe.md", "Write {{PAGES}} in {{MODE}} mode{{EXTRA}}.\r\n");
  const own = { shared: { TONE: "kind" }, roles: { scribe: { PAGES: 3, MODE: "slow", EXTRA: "" } } };
  expect(read(await compose(stage, own, join(stage.dir, "mine")))).toEqual([
    "Be kind.\n",
    "Write 3 in slow mode.\n",
  ]);
});

scene("bad input gets its exit code and its cause, and nothing is written", async (stage) => {
  const withDeveloper = (more) => ({ shared: SHARED, roles: { developer: { ...DEVELOPER, ...more } } });
  const withSecond = (role, values) => ({ shared: SHARED, roles: { developer: DEVELOPER, [role]: values } });
  const REPORT = "/reports/second.md";
  stage.write("torn/COMMON.md", "{{#ISSUE}}\n{{SHARED_CHECKOUT}}\n");
  stage.write("torn/brief-developer.md", "{{REPORT}}\n");
  const cases = [
    [1, "not valid JSON", '{"roles": {'],
    [1, 'lacks "roles"', { shared: SHARED }],
    [1, "names no role", { roles: {} }],
    [1, "a role is made of", withSecond("../../x", {})],
    [1, "brief-judge.md", withSecond("judge", {})],
    [
      1,
      "TEAMLEAD_REPORT_PATH_MAX_COLS",
      withDeveloper({}),
      TEMPLATES,
      { TEAMLEAD_REPORT_PATH_MAX_COLS: "0" },
    ],
    [2, "no value for WORKTREE", withDeveloper({ WORKTREE: " " })],
    [2, "no value for REPORT", withSecond("tester", {})],
    [2, "No template uses BRANHC", withDeveloper({ BRANHC: "x" })],
    [2, "No template uses COLOUR of shared", { ...withDeveloper({}), shared: { ...SHARED, COLOUR: "x" } }],
    ...[null, true, ["x"], {}].map((ISSUE) => [2, "not text", withDeveloper({ ISSUE })]),
    [2, "longer than 100", withDeveloper({ REPORT: `/${"r".repeat(100)}` })],
    [2, "longer than 10 ", withDeveloper({}), TEMPLATES, { TEAMLEAD_REPORT_PATH_MAX_COLS: "10" }],
    [2, "not the absolute path", withDeveloper({ REPORT: "report.md" })],
    [2, "exists already", withDeveloper({ REPORT: stage.write("old.md", "An earlier report") })],
    [2, "another role's report", withSecond("tester", DEVELOPER)],
    [2, "not part of Phase 1", withSecond("tester", { REPORT, PHASE: 1, MODE: "C" })],
    [2, "not one of B, A", withSecond("reviewer", { REPORT, MODE: "C" })],
    [2, "hex digits", withSecond("reviewer", { REPORT, SHA: "HEAD; ls" })],
    [3, "is never closed", { roles: { developer: { REPORT } } }, join(stage.dir, "torn")],
  ];
  for (const [exit, words, ...args] of cases) {
    const result = await compose(stage, ...args);
    expect(result).toMatchObject({ exit, stdout: "", stderr: expect.stringContaining(words) });
    expect(result.stderr).toContain("\nnext: ");
  }
  expect(await stage.run("compose-briefs.sh", [TEMPLATES])).toMatchObject({ exit: 1 });
  expect(existsSync(join(stage.dir, "out dir"))).toBe(false);
  stage.write("out dir", "A file is in the way");
  expect(await compose(stage, withDeveloper({}))).toMatchObject({ exit: 1, stdout: "" });
});
