import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { writeWhole } from "../../util/files.ts";
import { parseLine } from "../../util/json-line.ts";
import { stateDir } from "../../util/paths.ts";
import { digest } from "../../util/text.ts";
import { configFolder } from "../config-folder.ts";

export const GEMINI_FOLDER = { variable: "GEMINI_CLI_HOME", below: ".gemini" };
export const INCLUDE = "--include-directories=";

const VARIABLE = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";

/**
 * Gemini asks about each included folder that is not on its list of trusted ones, despite `--skip-trust`.
 * So one launch gets a copy of the user's list with those folders added, and the list itself stays as it is.
 */
export function trustIncludedFolders(words: string[]): Record<string, string> {
  const folders = words.filter((word) => word.startsWith(INCLUDE)).map((word) => word.slice(INCLUDE.length));
  const own =
    process.env[VARIABLE] ||
    join(configFolder({ kind: "gemini", configFolder: GEMINI_FOLDER }), "trustedFolders.json");
  const users = existsSync(own) ? parseLine(v.record(v.string(), v.string()), readFileSync(own, "utf8")) : {};
  const list = JSON.stringify({
    ...Object.fromEntries(folders.map((folder) => [folder, "TRUST_FOLDER"])),
    ...users,
  });
  const path = stateDir("gemini", `trusted-${digest(list)}.json`);
  writeWhole(path, list);
  return { [VARIABLE]: path };
}
