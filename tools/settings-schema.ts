import { join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { SettingsSchema } from "../lib/config/settings.ts";
import { toJson } from "../lib/util/output.ts";
import { ROOT } from "./executables.ts";

export const SCHEMA: string = join(ROOT, "config.schema.json");

/** The JSON schema of `config.json`, for editors. */
export function renderSchema(): string {
  const schema = toJsonSchema(SettingsSchema, {
    // A section's pipe ends in the schema of its keys.
    typeMode: "output",
    ignoreActions: ["check_items", "finite", "raw_transform"],
  });
  return `${toJson({ title: "Drover's settings", allowComments: true, allowTrailingCommas: true, ...schema })}\n`;
}
