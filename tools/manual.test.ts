import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import plugin from "../.claude-plugin/plugin.json";
import { linksOf } from "../fixtures/install/links.ts";
import { codeIn, problemWith } from "../fixtures/install/shown-commands.ts";
import { version } from "../package.json";
import { ROOT } from "./executables.ts";
import { REFERENCE, renderReference } from "./reference.ts";
import { renderSchema, SCHEMA } from "./settings-schema.ts";

const find = (...globs) => globs.flatMap((glob) => [...new Bun.Glob(glob).scanSync(ROOT)]);
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const problemsIn = (markdown) => codeIn(markdown).flatMap((shown) => problemWith(shown) ?? []);
const PAGES = find("*.md", "docs/*.md", "skills/*/SKILL.md", "skills/*/references/*.md");
const inPages = (check) => PAGES.flatMap((page) => check(page).map((problem) => `${page}: ${problem}`));

test("every command that the skills and the manual show parses", () => {
  expect(inPages((page) => problemsIn(read(page)))).toEqual([]);
});

test.each([
  "`herd-tower begin`",
  "`collect --name a --patiently`",
  "`scripts/herd-dispatch assign --direction up`",
  "```sh\nherd-dispatch collect \\\n  --wait\n```",
])("a wrong command is noticed: %j", (markdown) => {
  expect(problemsIn(markdown)).toHaveLength(1);
});

test("every link leads somewhere, and every make target exists", () => {
  const broken = (page) => linksOf(join(ROOT, page)).flatMap(({ link, isBroken }) => (isBroken ? link : []));
  expect(inPages(broken)).toEqual([]);
  const targets = (page) => codeIn(read(page)).flatMap(({ line }) => /^make ([a-z-]+)/.exec(line)?.[1] ?? []);
  expect(inPages((page) => targets(page).filter((name) => !read("Makefile").includes(`\n${name}:`)))).toEqual(
    [],
  );
});

test("docs/commands.md and config.schema.json are current; make reference writes them", () => {
  expect(readFileSync(SCHEMA, "utf8")).toBe(renderSchema());
  expect(readFileSync(REFERENCE, "utf8")).toBe(renderReference());
});

const CODES = "lib/util/error-codes.ts";
const codes = read(CODES).match(/(?<=")[a-z_]+(?=")/g);

test("the error codes are sorted, and docs/troubleshooting.md lists exactly those", () => {
  const cells = read("docs/troubleshooting.md").match(/^\| `.*?\|/gm);
  expect(codes).toEqual([...new Set(cells.flatMap((cell) => cell.match(/[a-z_]+/g)))].sort());
});

test("every error code is used", () => {
  const source = find("lib/**/*.ts")
    .filter((file) => !file.endsWith(".test.ts") && file !== CODES)
    .map(read)
    .join("\n");
  // A template such as `bad_${what}` stands for several codes.
  const patterns = source
    .match(/(?<=`)[a-z_]*\$\{what\}[a-z_]*(?=`)/g)
    .map((template) => new RegExp(`^${template.replace(/\$\{what\}/, "[a-z]+")}$`));
  const isUsed = (code) => source.includes(`"${code}"`) || patterns.some((each) => each.test(code));
  expect(codes.filter((code) => !isUsed(code))).toEqual([]);
});

test("the manifests and the changelog give the package's version", () => {
  const changelog = /^## (\d\S+)/m.exec(read("CHANGELOG.md"))[1];
  const herdr = Bun.TOML.parse(read("herdr-plugin.toml")).version;
  expect({ claude: plugin.version, herdr, changelog }).toEqual({
    claude: version,
    herdr: version,
    changelog: version,
  });
});
