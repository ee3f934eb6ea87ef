import { isAbsolute, normalize, relative } from "node:path";
import { Fault } from "../util/fault.ts";
import { canonical, isWithin } from "../util/paths.ts";

/** A scope is a list of files, folders and globs, from the top of the run's folder. */
export type Scope = string[];

const WILD = /[*?[\]{}]/;

/** `typed` is relative to `cwd`, like any path on a command line. */
export function scopeEntry(top: string, cwd: string, typed: string): string {
  const path = canonical(isAbsolute(typed) ? typed : `${cwd}/${typed}`);
  if (isWithin(top, path)) return normalize(relative(top, path));
  throw new Fault("scope_outside", `The scope "${typed}" is outside the run's folder "${top}"`, {
    next: "Give a file, folder or glob inside that folder",
  });
}

/** Each entry is also tried as a plain path, because a real name such as `app/[id]` looks like a glob. */
export function covers(scope: Scope, file: string): boolean {
  return scope.some(
    (entry) =>
      isWithin(entry, file) ||
      [entry, `${entry}/**`].some((glob) => WILD.test(entry) && new Bun.Glob(glob).match(file)),
  );
}

/** Whether one file name could match both patterns. Only their fixed starts and ends are compared. */
function namesMeet(a: string, b: string): boolean {
  if (a === b) return true;
  if (!WILD.test(a)) return new Bun.Glob(b).match(a);
  if (!WILD.test(b)) return new Bun.Glob(a).match(b);
  const [[startA = "", ...restA], [startB = "", ...restB]] = [a.split(WILD), b.split(WILD)];
  const [endA = "", endB = ""] = [restA.at(-1), restB.at(-1)];
  return (
    (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA))
  );
}

function pathsMeet([a, ...restA]: string[], [b, ...restB]: string[]): boolean {
  // One path has ended. It may be a folder, and then the rest of the longer path lies inside it.
  if (a === undefined || b === undefined || a === "." || b === ".") return true;
  if ([a, b].some((name) => name === "**" || /\{[^}]*$/.test(name))) return true;
  return namesMeet(a, b) && pathsMeet(restA, restB);
}

/** Whether some file could be in both scopes. In doubt the answer is yes, which only makes one workstream wait. */
export function overlaps(a: Scope, b: Scope): boolean {
  return a.some((left) => b.some((right) => pathsMeet(left.split("/"), right.split("/"))));
}
