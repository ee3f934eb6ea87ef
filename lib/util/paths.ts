import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { Fault } from "./fault.ts";

const XDG_DEFAULTS = { CONFIG: ".config", STATE: ".local/state", DATA: ".local/share" };

export function xdg(folder: keyof typeof XDG_DEFAULTS, ...parts: string[]): string {
  return join(process.env[`XDG_${folder}_HOME`] || join(homedir(), XDG_DEFAULTS[folder]), ...parts);
}

export function stateDir(...parts: string[]): string {
  return xdg("STATE", "drover", ...parts);
}

/** The one spelling of a path: symlinks resolved, even where its end does not exist yet. */
export function canonical(path: string, hops = 40): string {
  const absolute = resolve(path);
  try {
    return realpathSync(absolute);
  } catch {
    const parent = canonical(dirname(absolute), hops);
    const dangles =
      hops > 0 &&
      existsSync(`${parent}/.`) &&
      lstatSync(absolute, { throwIfNoEntry: false })?.isSymbolicLink();
    return dangles
      ? canonical(resolve(parent, readlinkSync(absolute)), hops - 1)
      : join(parent, basename(absolute));
  }
}

/** The canonical path of a folder that exists. */
export function requireFolder(typed = "."): string {
  const folder = canonical(typed);
  if (existsSync(`${folder}/.`)) return folder;
  throw new Fault("no_such_folder", `"${typed}" is not a folder`, { next: "Give a folder that exists" });
}

/** True when `path` is `folder` or below it. Both must be canonical. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith("../") && !isAbsolute(way);
}
