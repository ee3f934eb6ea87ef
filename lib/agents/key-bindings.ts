import type * as v from "valibot";
import { parseDocument, readText, type Source } from "../util/input.ts";
import { configFolder, configFolderOf } from "./config-folder.ts";
import type { Profile } from "./profile.ts";

const SETTINGS: Source = { what: "settings", code: "config_error" };
const HERDR_NAMES: Record<string, string> = {
  return: "enter",
  meta: "alt",
  opt: "alt",
  option: "alt",
  control: "ctrl",
};
/** A terminal cannot send the first at all, and sends the second only in some keyboard modes. */
const [UNSENDABLE, UNRELIABLE] = [/\b(?:cmd|command|super|win)\+|</, /^(?:ctrl|shift)\+enter$/];

/** Reads one of a CLI's own settings files. One that is missing or broken counts as unset, as it does for the CLI. */
export function readCliSettings<S extends v.GenericSchema>(
  path: string,
  schema: S,
): v.InferOutput<S> | undefined {
  try {
    return parseDocument(
      path.endsWith(".toml") ? "TOML" : "JSON",
      readText(path, SETTINGS),
      schema,
      SETTINGS,
      path,
    );
  } catch {
    return undefined;
  }
}

/** A binding as Herdr spells it: `Meta-Return` becomes `alt+enter`. */
export function herdrKey(binding: string): string {
  const names = binding
    .trim()
    .toLowerCase()
    .replace(/(?<=\w)-/g, "+");
  return names.replace(/\w+/g, (name) =>
    Object.hasOwn(HERDR_NAMES, name) ? (HERDR_NAMES[name] ?? name) : name,
  );
}

/** Of the bindings that send a prompt, the keys to press. A chord is two keys. */
export function pickSubmitKeys(bindings: string[] = []): string[] {
  const keys = bindings.map(herdrKey).filter((key) => key && !UNSENDABLE.test(key));
  const reliable = keys.find((key) => !UNRELIABLE.test(key));
  return (keys.includes("enter") ? "enter" : (reliable ?? keys[0] ?? "enter")).split(/ +/);
}

/** The keys that send `line` from the composer of a running CLI: Enter, unless its user has bound that otherwise. */
export function submitKeysOf(profile: Profile, line: string, pids: number[], cwd: string): string[] {
  if (line.startsWith("/") && profile.commandsTakeEnter) return ["enter"];
  const folder = (): string => configFolderOf(profile, pids) ?? configFolder(profile);
  return pickSubmitKeys(profile.submitBindings?.(folder(), cwd));
}
