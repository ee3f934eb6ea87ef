import { cpSync, linkSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";

import { EXECUTABLES, type Executable, entryOf, pathOf, ROOT } from "./executables.ts";
import { run } from "./run.ts";

const SMALL = ["--trim", "--trim-locales=en", "--minify"];
/** Bun compiles ahead of time only for the platform that it runs on. */
export const NATIVE = ["--aot", "--no-compile-function-source"];
/** By default a binary would load the `.env`, and run the `preload`, of whichever repository it is called in. */
const SEALED = ["--no-compile-autoload-dotenv", "--no-compile-autoload-bunfig"];

export const flagsFor = (target: string[]): string[] => [...SMALL, ...SEALED, ...target];

/** All the code that a binary would hold. Bundling takes milliseconds, so it is how a build sees what changed. */
export async function bundled(entry: string): Promise<string> {
  const { outputs } = await Bun.build({ entrypoints: [entry], target: "bun" });
  return (await Promise.all(outputs.map((output) => output.text()))).join("");
}

export async function compileFile(entry: string, outfile: string, target: string[]): Promise<void> {
  await run(process.execPath, "build", "--compile", ...flagsFor(target), entry, "--outfile", outfile);
}

/** Compiles one executable into its skills under `root`. A running copy is replaced, never written to. */
export async function compile(
  name: Executable,
  root: string = ROOT,
  target: string[] = NATIVE,
): Promise<void> {
  const path = pathOf(name, root);
  const draft = join(dirname(path), `draft-${process.pid}-${name}`);
  mkdirSync(dirname(path), { recursive: true });
  await compileFile(entryOf(name), draft, target);
  renameSync(draft, path);
  for (const folder of EXECUTABLES[name].slice(1)) {
    const twin = join(root, "skills", folder, name);
    mkdirSync(dirname(twin), { recursive: true });
    rmSync(twin, { force: true });
    linkSync(path, twin);
  }
}

/** `compose-briefs.sh` takes a templates folder, so that users can adapt a copy. */
export function copyTemplates(): void {
  const folder = join(ROOT, "skills", "herdr-teamlead", "templates");
  rmSync(folder, { recursive: true, force: true });
  const isForRound = (path: string): boolean => /\/(?:templates|COMMON\.md|brief-\w+\.md)$/.test(path);
  cpSync(join(ROOT, "templates"), folder, { recursive: true, filter: isForRound });
}
