import { existsSync } from "node:fs";
import * as v from "valibot";
import { filled, keyword, readJson, table } from "../util/input.ts";
import { xdg } from "../util/paths.ts";

const words = v.optional(v.array(filled));
const command = v.optional(v.pipe(v.string(), v.regex(/^[^\x00-\x1f\x7f]+$/, "expected one line")));
const amount = v.pipe(v.number(), v.finite(), v.minValue(0));

const pattern = v.optional(
  v.pipe(
    filled,
    v.rawTransform(({ dataset, addIssue, NEVER }) => {
      try {
        return new RegExp(dataset.value);
      } catch (error) {
        addIssue({ message: String(error) });
        return NEVER;
      }
    }),
  ),
);

const ProfileSchema = section({
  clear_command: command,
  usage_command: command,
  enter_gap_ms: v.optional(amount),
  mid_turn_key: v.optional(filled),
  min_columns: v.optional(amount),
  entrusted_flags: words,
  composer: v.optional(
    v.strictObject({
      top: v.unwrap(pattern),
      bottom: v.unwrap(pattern),
      prompt: v.unwrap(pattern),
      footer: pattern,
    }),
  ),
  screen: v.optional(
    v.strictObject({
      placeholder: pattern,
      prompt: pattern,
      reply: pattern,
      spinner: pattern,
      background: pattern,
      limit: pattern,
      error: pattern,
      dialog: pattern,
      started: pattern,
      banner: pattern,
    }),
  ),
});

/** How to drive a worker whose kind has no checked profile. */
export const MarkersSchema = v.object({
  usage_prompt: command,
  usage_marker: v.optional(v.string()),
  usage_read_source: v.optional(keyword(["visible", "recent", "recent-unwrapped", "detection"])),
  clear_prompt: command,
  close_keys: words,
  dialog_next_tab_keys: words,
  recover_keys: words,
  idle_markers: words,
  working_markers: words,
  composer_placeholders: words,
  composer_glyph: v.optional(v.string()),
  composer_ignore_dim: v.optional(v.boolean()),
  slash_delivery: v.optional(keyword(["paste", "type"])),
  slash_enter_count: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(5))),
});

/** A misspelt key would silently lose its setting, so only remarks such as `_comment` and `$schema` pass unknown. */
function section<Entries extends v.ObjectEntries>(
  entries: Entries,
): v.GenericSchema<unknown, v.InferOutput<v.StrictObjectSchema<Entries, undefined>>> {
  return v.pipe(
    table(v.unknown()),
    v.transform((all) => Object.fromEntries(Object.entries(all).filter(([key]) => !/^[_$#/]/.test(key)))),
    v.strictObject(entries),
  );
}

const AgentSchema = section({
  name: filled,
  kind: v.optional(filled),
  model_label: v.optional(v.string()),
  /** Workers that name one account share one budget. `window_group` means the same. */
  account: v.optional(filled),
  window_group: v.optional(filled),
  config_dir: v.optional(v.pipe(filled, v.regex(/^~?\//, "expected a path that starts with / or ~/"))),
  ...MarkersSchema.entries,
});

const SettingsSchema = section({
  schema_version: v.optional(v.literal(1)),
  agents: v.optional(
    v.pipe(
      v.array(AgentSchema),
      v.checkItems(
        ({ name }, at, all) => all.findIndex((other) => other.name === name) === at,
        ({ input }) => `the name "${input.name}" is used twice`,
      ),
    ),
    [],
  ),
  role_costs: v.optional(table(amount), {}),
  profiles: v.optional(table(ProfileSchema), {}),
});

export type Settings = v.InferOutput<typeof SettingsSchema>;
export type AgentSettings = v.InferOutput<typeof AgentSchema>;
export type ProfileSettings = v.InferOutput<typeof ProfileSchema>;

/** The default file is optional; one that was asked for is not. */
export function loadSettings(explicitPath?: string): Settings {
  const path = explicitPath ?? xdg("CONFIG", "teamlead", "config.json");
  if (!explicitPath && !existsSync(path)) return v.parse(SettingsSchema, {});
  return readJson(path, SettingsSchema, { what: "config", code: "config_error" });
}
