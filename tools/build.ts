import { compile, copyTemplates } from "./compile.ts";
import { NAMES } from "./executables.ts";

const asked = process.argv.slice(2);
const names = NAMES.filter((name) => asked.length === 0 || asked.includes(name));
if (names.length < asked.length) throw new Error(`The executables are ${NAMES.join(", ")}`);

copyTemplates();
for (const name of names) await compile(name);
console.log(`Built ${names.join(", ")}`);
