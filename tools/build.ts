import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../lib/util/files.ts";
import { bundled, compile, copyTemplates, flagsFor, NATIVE } from "./compile.ts";
import { type Executable, entryOf, NAMES, pathOf, ROOT } from "./executables.ts";

// With --quick, Bun does not compile ahead of time. That builds six times faster, and the binaries start slower.
const isQuick = process.argv.includes("--quick");
const target = isQuick ? [] : NATIVE;

/** Changes when the bundled code, the flags, Bun or the binary itself does. */
function stampOf(name: Executable, code: string, flags: string[]): string {
  const modified = statSync(pathOf(name), { throwIfNoEntry: false })?.mtimeMs;
  return Bun.SHA256.hash(JSON.stringify([code, flagsFor(flags), Bun.revision, modified]), "hex");
}

/** Says whether it had to compile. */
async function update(name: Executable): Promise<boolean> {
  const code = await bundled(entryOf(name));
  const path = join(ROOT, ".cache/stamps", name);
  const last = existsSync(path) && readFileSync(path, "utf8");
  if ([target, NATIVE].some((flags) => stampOf(name, code, flags) === last)) return false;
  await compile(name, ROOT, target);
  writeWhole(path, stampOf(name, code, target));
  return true;
}

const asked = process.argv.slice(2).filter((word) => word !== "--quick");
const names = NAMES.filter((name) => asked.length === 0 || asked.includes(name));
if (names.length < asked.length) throw new Error(`The executables are ${NAMES.join(", ")}`);

copyTemplates();
const built: Executable[] = [];
for (const name of names) if (await update(name)) built.push(name);
if (built.length > 0) console.log(`Built ${built.join(", ")}`);
