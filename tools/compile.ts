import { cpSync, linkSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { $ } from "bun";
import { EXECUTABLES, type Executable, entryOf, pathOf, ROOT } from "./executables.ts";

const SMALL = ["--aot", "--trim", "--trim-locales=en", "--minify", "--no-compile-function-source"];
/** By default a binary would load the `.env`, and run the `preload`, of whichever repository it is called in. */
const SEALED = ["--no-compile-autoload-dotenv", "--no-compile-autoload-bunfig"];

/** Compiles one executable into its skills under `root`. A running copy is replaced, never written to. */
export async function compile(name: Executable, root: string = ROOT, flags: string[] = SMALL): Promise<void> {
  const path = pathOf(name, root);
  const draft = join(dirname(path), `draft-${process.pid}-${name}`);
  mkdirSync(dirname(path), { recursive: true });
  await $`${process.execPath} build --compile ${flags} ${SEALED} ${entryOf(name)} --outfile ${draft}`
    .cwd(ROOT)
    .quiet();
  renameSync(draft, path);
  for (const folder of EXECUTABLES[name].slice(1)) {
    const twin = join(root, "skills", folder, name);
    mkdirSync(dirname(twin), { recursive: true });
    rmSync(twin, { force: true });
    linkSync(path, twin);
  }
}

/** `compose-briefs.sh` takes a templates folder, so that users can adapt a copy. */
export function copyTemplates(root: string = ROOT): void {
  const folder = join(root, "skills", "herdr-teamlead", "templates");
  rmSync(folder, { recursive: true, force: true });
  const isForRound = (path: string): boolean => /\/(?:templates|COMMON\.md|brief-\w+\.md)$/.test(path);
  cpSync(join(ROOT, "templates"), folder, { recursive: true, filter: isForRound });
}
