import { afterAll, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import { Stage } from "../fixtures/harness/stage.ts";
import { install } from "../fixtures/install/installed.ts";
import { linksOf } from "../fixtures/install/links.ts";
import { codeIn } from "../fixtures/install/shown-commands.ts";
import { tree } from "../fixtures/install/tree.ts";
import { isWithin } from "../lib/util/paths.ts";
import { EXECUTABLES, NAMES } from "./executables.ts";

const text = (limit) => v.pipe(v.string(), v.nonEmpty(), v.maxLength(limit));

/** The Agent Skills specification's fields and limits. */
const Frontmatter = v.strictObject({
  name: v.pipe(text(64), v.regex(/^[a-z0-9]+(?:-[a-z0-9]+)*$/)),
  description: v.pipe(
    text(1024),
    v.regex(/\bUse (?:it )?(?:when|for)\b/, "It must say when to use the skill"),
  ),
  license: v.optional(v.string()),
  compatibility: v.optional(text(500)),
  metadata: v.optional(v.record(v.string(), v.string())),
  "allowed-tools": v.optional(v.string()),
});

/** A lead pays for this in every session. The specification allows 5,000 tokens, about twice as much. */
const BUDGET_BYTES = 10_000;
const SKILLS = new Set(
  Object.values(EXECUTABLES).flatMap((folders) => folders.map((each) => each.split("/")[0])),
);

const stage = await Stage.open();
const installed = await install(stage);
afterAll(() => stage.close(), 60_000);

for (const skill of SKILLS) {
  const folder = join(installed, "skills", skill);
  const read = (page) => readFileSync(join(folder, page), "utf8");
  const files = tree(folder);
  const pages = files.filter((file) => /^(?:SKILL|references\/.*)\.md$/.test(file));

  test(`${skill} follows the Agent Skills rules, within its budget`, () => {
    const [, yaml, body] = /^---\n(.*?)\n---\n(.*)/s.exec(read("SKILL.md"));
    expect(v.parse(Frontmatter, Bun.YAML.parse(yaml)).name).toBe(skill);
    expect(Buffer.byteLength(read("SKILL.md"))).toBeLessThan(BUDGET_BYTES);
    expect(body.split("\n").length).toBeLessThan(500);
    const linked = linksOf(join(folder, "SKILL.md")).map(({ path }) => path);
    const beyondOneLevel = pages.filter(
      (page) => page !== "SKILL.md" && !linked.includes(join(folder, page)),
    );
    expect(beyondOneLevel).toEqual([]);
  });

  test(`${skill} names only files that its installed folder holds`, () => {
    const links = pages.flatMap((page) => linksOf(join(folder, page)));
    expect(links.filter(({ path, isBroken }) => isBroken || !isWithin(folder, path))).toEqual([]);
    const code = pages.flatMap((page) => codeIn(read(page)));
    const paths = code.flatMap(
      ({ line }) => line.match(/(?<![\w./-])(?:scripts|references|templates)\/[\w./-]*/g) ?? [],
    );
    expect(paths.filter((path) => !existsSync(join(folder, path)))).toEqual([]);
    const called = code
      .map(({ line }) => line.split(" ")[0])
      // Drover's own folders have the name of one of its executables.
      .flatMap((word) => (word.startsWith("~/") ? [] : basename(word)))
      .filter((word) => NAMES.includes(word));
    expect(called).not.toBeEmpty();
    expect(called.filter((name) => !files.some((file) => basename(file) === name))).toEqual([]);
  });
}
