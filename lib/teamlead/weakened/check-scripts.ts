import { basename, join } from "node:path";
import type { CheckScripts } from "./list.ts";

const INTERPRETER = /^(?:(?:ba|z|da)?sh|source|\.|node|bun|deno|tsx|python[\d.]*|ruby|perl|php|pwsh)$/;
const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn|bun)$/;
/** Words that only lead up to the real command. */
const PREFIX = /^(?:\w+=.*|env|exec|time|timeout|\d+[smh]?|npx|uv|poetry|bundle|run|-.*)$/;
/** Task runners, and the file that holds their tasks. */
const TASK_FILES = new Map([
  ["make", ["Makefile", "makefile", "GNUmakefile"]],
  ["just", ["justfile", "Justfile", ".justfile"]],
  ["task", ["Taskfile.yml", "Taskfile.yaml"]],
  ["rake", ["Rakefile"]],
  ["tox", ["tox.ini"]],
  ["nox", ["noxfile.py"]],
]);

function simpleCommands(line: string): string[][] {
  return line.split(/[;&|()\n]+/).map((command) => {
    const words = command.replace(/["']/g, "").split(/\s+/).filter(Boolean);
    return words.slice(
      Math.max(
        0,
        words.findIndex((word) => !PREFIX.test(word)),
      ),
    );
  });
}

/**
 * Finds the scripts that these shell commands run, following the `scripts` of package.json into each other.
 * A path need not exist. Test files that are handed to a test runner are not scripts.
 */
export function checkScripts(checks: string[], scripts: Record<string, string>): CheckScripts {
  const files = new Set<string>();
  const names = new Set<string>();
  const follow = (name: string): void => {
    if (names.has(name)) return;
    names.add(name);
    if (Object.hasOwn(scripts, name)) read(scripts[name] ?? "");
  };
  const read = (line: string): void => {
    let folder = ".";
    for (const [program = "", ...rest] of simpleCommands(line)) {
      const [operand = ""] = rest.filter((word) => !PREFIX.test(word));
      const name = basename(program);
      const option = (flag: string): string | undefined => rest[rest.indexOf(flag) + 1 || rest.length];
      if (name === "cd") folder = join(folder, operand);
      if (program.includes("/")) files.add(join(folder, program));
      if (INTERPRETER.test(name) && operand && !rest.includes("--test")) files.add(join(folder, operand));
      for (const file of TASK_FILES.get(name) ?? [])
        files.add(join(folder, option("-C") ?? "", option("-f") ?? file));
      if (!PACKAGE_MANAGER.test(name) || !operand || (name === "bun" && rest[0] === "test")) continue;
      if (folder === ".") for (const hook of ["pre", "", "post"]) follow(`${hook}${operand}`);
      else files.add(join(folder, "package.json"));
    }
  };
  for (const check of checks) read(check);
  return { files: [...files], packageScripts: [...names] };
}
