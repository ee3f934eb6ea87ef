import { existsSync } from "node:fs";
import { $ } from "bun";
import { compile, copyTemplates } from "./compile.ts";
import { entryOf, NAMES } from "./executables.ts";

const asked = process.argv.slice(2);
const names = NAMES.filter((name) => (asked.length === 0 ? existsSync(entryOf(name)) : asked.includes(name)));
if (names.length < asked.length) throw new Error(`The executables are ${NAMES.join(", ")}`);

try {
  if (existsSync("templates")) copyTemplates();
  for (const name of names) await compile(name);
} catch (error) {
  if (!(error instanceof $.ShellError)) throw error;
  console.error(String(error.stderr));
  process.exit(1);
}
console.log(`Built ${names.join(", ")}`);
