import * as v from "valibot";
import { namesIn } from "../../briefs/template.ts";
import { readJson, table } from "../../util/input.ts";
import { plain } from "../../util/text.ts";
import { ALWAYS_ACCEPTED, type BriefValues, invalidValues } from "./brief-values.ts";
import { briefFile, COMMON_FILE, ROLE_NAME, type Templates } from "./templates.ts";

export interface RoundValues {
  shared: BriefValues;
  /** Each role's own values, over the shared ones. */
  roles: [string, BriefValues][];
}

const RoleSchema = v.pipe(v.string(), v.regex(ROLE_NAME, "a role is made of letters, digits and hyphens"));
const FileSchema = v.object({
  shared: v.optional(table(v.unknown()), {}),
  roles: v.pipe(table(table(v.unknown()), RoleSchema), v.minEntries(1, "it names no role")),
});

function asText(owner: string, values: Record<string, unknown>): BriefValues {
  const entries = Object.entries(values).map(([key, value]) => {
    if (typeof value === "string" || typeof value === "number") return [key, plain(String(value))];
    throw invalidValues(`${owner}.${key} is ${JSON.stringify(value).slice(0, 60)}, not text`);
  });
  return Object.fromEntries(entries);
}

function refuseUnused(owner: string, values: BriefValues, templates: string[]): void {
  const known = new Set([...ALWAYS_ACCEPTED, ...templates.flatMap(namesIn)]);
  const unused = Object.keys(values).filter((key) => !known.has(key));
  if (unused.length === 0) return;
  throw invalidValues(
    `No template uses ${unused.join(", ")} of ${owner} (the keys are ${[...known].join(", ")})`,
  );
}

export function readValues(path: string, templates: Templates): RoundValues {
  const file = readJson(path, FileSchema, { what: "values file", code: "values_error" });
  const common = templates(COMMON_FILE);
  const briefs = Object.keys(file.roles).map((role) => templates(briefFile(role)));
  const shared = asText("shared", file.shared);
  refuseUnused("shared", shared, [common, ...briefs]);
  const roles = Object.entries(file.roles).map(([role, given], at): [string, BriefValues] => {
    const own = asText(`roles.${role}`, given);
    refuseUnused(`roles.${role}`, own, [common, briefs[at] ?? ""]);
    return [role, { ...shared, ...own }];
  });
  return { shared, roles };
}
