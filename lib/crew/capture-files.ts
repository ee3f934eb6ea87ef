import { existsSync, readFileSync } from "node:fs";
import * as v from "valibot";
import { Fault } from "../cli/fault.ts";
import { writeWhole } from "../cli/files.ts";
import { readJson, readText } from "../cli/input.ts";
import { toJson } from "../cli/output.ts";
import { canonical } from "../cli/paths.ts";
import { redact } from "../cli/redact.ts";
import { plain } from "../cli/text.ts";

const STYLES = /\x1b\[[\d;:]*m/g;
const SOURCE = { what: "capture", code: "bad_capture" };

/** A colour change can stand inside a credential, so each row is judged as it shows. Later rows keep their style. */
export function masked(capture: string): string {
  const rows = capture.split(/\r?\n/).map((row) => {
    const shown = plain(row);
    const safe = redact(shown);
    return safe === shown ? row : `${safe}${row.match(STYLES)?.join("") ?? ""}`;
  });
  return rows.join("\n");
}

function filesOf(path: string): { ansi: string; json: string } {
  const stem = canonical(path).replace(/\.(?:ansi|json)$/, "");
  return { ansi: `${stem}.ansi`, json: `${stem}.json` };
}

export const readCapture = (path: string): string => readText(path, SOURCE);

export function savedKind(path: string): string | undefined {
  const { json } = filesOf(path);
  return existsSync(json) ? readJson(json, v.object({ kind: v.string() }), SOURCE).kind : undefined;
}

/** Replaces nothing: the facts may have been corrected by hand, or `PATH.json` may be some other file. */
export function saveCapture(path: string, capture: string, facts: object): string[] {
  const { ansi, json } = filesOf(path);
  const files = Object.entries({ [ansi]: capture, [json]: `${toJson(facts)}\n` });
  const taken = files.find(([file, content]) => existsSync(file) && readFileSync(file, "utf8") !== content);
  if (taken) {
    throw new Fault("path_occupied", `"${taken[0]}" exists, so nothing was saved`, {
      next: "Give --save another path, or remove that file",
    });
  }
  for (const [file, content] of files) writeWhole(file, content);
  return [ansi, json];
}
