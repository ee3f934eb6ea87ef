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

/** Compiles one executable into its skills under `root`. A running copy is replaced, never written to. */
export async function compile(
  name: Executable,
  root: string = ROOT,
  target: string[] = NATIVE,
): Promise<void> {
  const path = pathOf(name, root);
  const draft = join(dirname(path), `draft-${process.pid}-${name}`);
  mkdirSync(dirname(path), { recursive: true });
  await run(process.execPath, "build", "--compile", ...flagsFor(target), entryOf(name), "--outfile", draft);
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
