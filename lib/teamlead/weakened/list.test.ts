import { expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { checkScripts } from "./check-scripts.ts";
import { DIFF_ARGUMENTS, parseDiff } from "./diff.ts";
import { listWeakenings } from "./list.ts";

/** Lists what real git's diff from one set of files to another shows. */
function listed(before, after, checks = []) {
  const folder = mkdtempSync(join(tmpdir(), "weakened-"));
  const git = (...args) => String(Bun.spawnSync(["git", ...args], { cwd: folder }).stdout);
  git("init", "-q");
  const trees = [before, after].map((files) => {
    git("rm", "-rqf", ".");
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    git("add", "--all", "--force");
    return git("write-tree").trim();
  });
  const changes = parseDiff(git(...DIFF_ARGUMENTS, ...trees));
  rmSync(folder, { recursive: true });
  const scripts = checkScripts(checks, JSON.parse(before["package.json"] ?? "{}").scripts ?? {});
  return listWeakenings(changes, scripts).map(({ path, what }) => `${path}: ${what}`);
}

const edited = (path, before, after) => listed({ [path]: before }, { [path]: after });

// A file's name, a test of two assertions with NAME for its name, and that test skipped.
const LANGUAGES = [
  [
    "src/a.test.ts",
    'it("NAME", () => {\n  expect(NAME()).toBe(1);\n  expect(NAME(2)).toBe(2);\n});\n',
    ["it(", "it.skip("],
  ],
  [
    "tests/test_a.py",
    "def test_NAME():\n    assert NAME() == 1\n    assert NAME(2) == 2\n",
    ["def", "@pytest.mark.skip\ndef"],
  ],
  [
    "a_test.go",
    "func TestNAME(t *testing.T) {\n\trequire.Equal(t, 1, NAME())\n\trequire.Equal(t, 2, NAME(2))\n}\n",
    ["{\n", "{\n\tt.Skip()\n"],
  ],
  [
    "src/a.rs",
    "#[test]\nfn NAME() {\n    assert_eq!(NAME(), 1);\n    assert_eq!(NAME(2), 2);\n}\n",
    ["fn", "#[ignore]\nfn"],
  ],
  [
    "src/test/java/ATest.java",
    "@Test\nvoid NAME() {\n  assertEquals(1, NAME());\n  assertEquals(2, NAME(2));\n}\n",
    ["void", "@Disabled\nvoid"],
  ],
  [
    "A.Tests/ATests.cs",
    "[Test]\npublic void NAME() {\n  Assert.Equal(1, NAME());\n  Assert.Equal(2, NAME(2));\n}\n",
    ["public", '[Ignore("x")]\npublic'],
  ],
  ["spec/a_spec.rb", "it 'NAME' do\n  expect(NAME).to eq 1\n  expect(NAME(2)).to eq 2\nend\n", ["it", "xit"]],
  [
    "tests/ATest.php",
    "function testNAME() {\n  $this->assertSame(1, NAME());\n  $this->assertSame(2, NAME(2));\n}\n",
    ["{\n", "{\n  $this->markTestSkipped();\n"],
  ],
  [
    "a_test.cc",
    "TEST(A, NAME) {\n  EXPECT_EQ(NAME(), 1);\n  EXPECT_EQ(NAME(2), 2);\n}\n",
    ["A, ", "A, DISABLED_"],
  ],
  [
    "tests/a.bats",
    '@test "NAME" {\n  [ "$(NAME)" = 1 ]\n  [ "$(NAME(2))" = 2 ]\n}\n',
    ["{\n", "{\n  skip\n"],
  ],
];

test.each(LANGUAGES)(
  "in %s, what takes from old tests is listed, and new tests are not",
  (path, form, skip) => {
    const [old, added] = ["first", "second"].map((name) => form.replaceAll("NAME", name));
    expect(listed({ [path]: old }, {})).toEqual([
      `${path}: ${path.endsWith(".rs") ? "2 assertions removed" : "test file deleted"}`,
    ]);
    expect(edited(path, old, old.replace(/.*first\(2\).*\n/, ""))).toEqual([`${path}: 1 assertion removed`]);
    expect(edited(path, old, old.replace(...skip))).toEqual([`${path}: 1 skip added`]);
    expect(edited(path, old, `${old}\n${added.replace(...skip)}`)).toEqual([]);
    expect(listed({}, { [path]: old.replace(...skip) })).toEqual([]);
  },
);

const A = "def test_a():\n    assert a() == 1\n";
const B = "def test_b():\n    assert b() == 2\n";

test("an assertion that is moved, indented or given a new value is kept", () => {
  expect(listed({ "test_a.py": A + B }, { "test_a.py": A, "test_b.py": B })).toEqual([]);
  expect(listed({ "test_a.py": A }, { "tests/test_c.py": A })).toEqual([]);
  expect(edited("test_a.py", A, A.replace("    assert", "    with x:\n        assert"))).toEqual([]);
  expect(edited("test_a.py", A, A.replace("1", "3"))).toEqual([]);
  expect(listed({ "a.py": "assert x\n", "tests/fixtures/b.py": A, "tests/c.json": "{}" }, {})).toEqual([]);
});

test("commenting out, a constant, another test in its place and a new name all remove it", () => {
  const removed = ["test_a.py: 1 assertion removed"];
  for (const after of [A.replace("assert", "pass\n    # assert"), A.replace("a() == 1", "True"), B])
    expect(edited("test_a.py", A, after)).toEqual(removed);
  expect(listed({ "tests/test_a.py": A }, { "tests/old_a.py": A })[0]).toContain("renamed to tests/old_a.py");
  expect(edited("a.test.js", "it('a', f);\n", "it('a', f);\nit.only('b', f);\n")).toEqual([
    "a.test.js: 1 skip added",
  ]);
});

test("odd paths and CRLF are read", () => {
  const paths = ["tests/a b.py", 'tests/q"\t.py', "tests/é.py"];
  expect(listed(Object.fromEntries(paths.map((path) => [path, A + path])), {})).toEqual(
    paths.map((path) => `${path}: test file deleted`),
  );
  expect(edited("test_a.py", (A + B).replaceAll("\n", "\r\n"), A + B)).toEqual([]);
});

test("CI files and the scripts of stored checks are listed, and the rest of package.json is not", () => {
  const manifest = (unit, version) =>
    JSON.stringify({ version, scripts: { test: "npm run unit && ./bin/lint", unit } }, null, 2);
  const before = { "package.json": manifest("vitest", "1"), "bin/lint": "x\n", "test.sh": "x\n" };
  const checks = ["CI=1 npm test", "sh -e test.sh"];
  expect(listed(before, { ...before, "package.json": manifest("vitest", "2") }, checks)).toEqual([]);
  const after = {
    "package.json": manifest("true", "1"),
    "test.sh": "y\n",
    ".github/workflows/ci.yml": "on: push\n",
  };
  expect(listed(before, after, checks)).toEqual([
    ".github/workflows/ci.yml: CI file added",
    "bin/lint: script of a stored check deleted",
    "package.json: script of a stored check changed: unit",
    "test.sh: script of a stored check changed",
  ]);
});

test.each([
  ["cd api && make test", ["api/Makefile", "api/makefile", "api/GNUmakefile"]],
  ["uv run python tools/check.py", ["tools/check.py"]],
  ["cd web; yarn test", ["web/package.json"]],
  ["pytest tests/test_a.py && node --test a.test.js && cargo test", []],
])("the check `%s` runs %j", (check, files) => {
  expect(checkScripts([check], {}).files).toEqual(files);
});

test("settings that choose the tests are listed, and the rest of a manifest is not", () => {
  const before = {
    "jest.config.js": "{}\n",
    "pyproject.toml": "version = 1\n",
    "api/Cargo.toml": "version = 1\n",
  };
  const after = {
    "jest.config.js": "{ roots: [] }\n",
    "pyproject.toml": 'version = 1\naddopts = "-k smoke"\n',
    "api/Cargo.toml": "version = 2\n",
  };
  expect(listed(before, after)).toEqual(
    ["jest.config.js", "pyproject.toml"].map((path) => `${path}: settings that choose the tests changed`),
  );
});
