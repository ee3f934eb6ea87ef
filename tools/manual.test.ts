import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import plugin from "../.claude-plugin/plugin.json";
import { linksOf } from "../fixtures/install/links.ts";
import { codeIn, problemWith } from "../fixtures/install/shown-commands.ts";
import { version } from "../package.json";
import { ROOT } from "./executables.ts";
import { REFERENCE, renderReference } from "./reference.ts";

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

test("docs/commands.md is current; make reference writes it", () => {
  expect(readFileSync(REFERENCE, "utf8")).toBe(renderReference());
});

/** A pattern for each code in the source. One such as `bad_${what}` stands for several. */
function codesInSource() {
  const source = find("lib/**/*.ts")
    .filter((file) => !file.endsWith(".test.ts"))
    .map(read)
    .join("\n");
  const places = source.matchAll(/(?:new Fault\(|\bcode: |\bfailure\(\s*worker,)\s*([^,\n]*)/g);
  const literals = [...places].flatMap(([, place]) => place.match(/(?<=["`])[a-z_${}]+(?=["`])/g) ?? []);
  return [...new Set(literals)].map((code) => new RegExp(`^${code.replace(/\$\{\w+\}/g, "[a-z]+")}$`));
}

test("docs/troubleshooting.md lists every error code in the source, and no other", () => {
  const cells = read("docs/troubleshooting.md").match(/^\| `.*?\|/gm);
  const listed = cells.flatMap((cell) => cell.match(/[a-z_]+/g));
  const codes = codesInSource();
  expect({
    unlisted: codes.filter((code) => !listed.some((each) => code.test(each))).map(({ source }) => source),
    unused: listed.filter((each) => !codes.some((code) => code.test(each))),
  }).toEqual({ unlisted: [], unused: [] });
});

test("the manifests and the changelog give the package's version", () => {
  const changelog = /^## (\S+)/m.exec(read("CHANGELOG.md"))[1];
  const herdr = Bun.TOML.parse(read("herdr-plugin.toml")).version;
  expect({ claude: plugin.version, herdr, changelog }).toEqual({
    claude: version,
    herdr: version,
    changelog: version,
  });
});
