import { expect, onTestFinished, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { NAMES, pathOf } from "./executables.ts";
import { run } from "./run.ts";

// One dynamic use of `process` or `Bun` keeps most of the runtime in. `bun build --aot --explain=trim` finds the line.
const UNTRIMMABLE = 'console.log(Reflect.get(process, process.argv[2] ?? ""));';
const HINT = "This needs the binaries of make build, and not a quick build's";

const size = (name) => Bun.file(pathOf(name)).size;
const smallest = Math.min(...NAMES.map(size));

test("the runtime that all binaries share is trimmed", async () => {
  const folder = mkdtempSync(join(tmpdir(), "drv-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  await Bun.write(join(folder, "main.ts"), UNTRIMMABLE);
  // These flags are the test's own, so that the limit stays where it is when the build's change.
  const flags = ["--compile", "--aot", "--trim", "--trim-locales=en"];
  await run(process.execPath, "build", ...flags, join(folder, "main.ts"), "--outfile", join(folder, "main"));
  expect(smallest, HINT).toBeLessThan(Bun.file(join(folder, "main")).size);
}, 120_000);

test("no binary keeps much more of the runtime than the others", () => {
  expect(
    NAMES.filter((name) => size(name) > 1.4 * smallest),
    HINT,
  ).toEqual([]);
});
