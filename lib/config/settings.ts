import { existsSync } from "node:fs";
import * as v from "valibot";
import { keyword, NonEmptyText, readJson, table } from "../util/input.ts";
import { xdg } from "../util/paths.ts";

const REMARK = /^[_$#/]/;

const words = v.optional(v.array(NonEmptyText));
const command = v.optional(v.pipe(v.string(), v.regex(/^[^\x00-\x1f\x7f]+$/, "expected one line")));
const amount = v.pipe(v.number(), v.finite(), v.minValue(0));

/** The words go into `config.schema.json`, for editors to show. */
function described<S extends v.GenericSchema>(
  schema: S,
  words: string,
): v.SchemaWithPipe<readonly [S, v.DescriptionAction<v.InferOutput<S>, string>]> {
  return v.pipe(schema, v.description(words));
}

const pattern = v.optional(
  v.pipe(
    NonEmptyText,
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
  submit_key: v.optional(NonEmptyText),
  mid_turn_key: v.optional(NonEmptyText),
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
    v.transform((all) => Object.fromEntries(Object.entries(all).filter(([key]) => !REMARK.test(key)))),
    v.strictObject(entries),
    v.metadata({ patternProperties: { [REMARK.source]: {} } }),
  );
}

const AgentSchema = section({
  name: described(NonEmptyText, "The worker's name in Herdr"),
  kind: v.optional(NonEmptyText),
  model_label: v.optional(v.string()),
  account: described(v.optional(NonEmptyText), "Workers that name one account share one quota"),
  window_group: described(v.optional(NonEmptyText), "The same as account"),
  config_dir: described(
    v.optional(v.pipe(NonEmptyText, v.regex(/^~?\//, "expected a path that starts with / or ~/"))),
    "Where its CLI keeps its sign-in and its logs",
  ),
  ...MarkersSchema.entries,
});

/** How a team starts each of its agents. An `agents.toml` has the same form. */
export const LaunchersSchema = table(
  v.strictObject({
    command: v.pipe(v.array(NonEmptyText), v.nonEmpty("it is empty")),
    kind: v.optional(NonEmptyText),
    // Every delivery is verified, whatever this says.
    submit_verify: v.optional(v.boolean()),
    reads_agents_md: v.optional(keyword(["native", "pointer"]), "pointer"),
    queues_midturn: v.optional(v.boolean(), false),
  }),
);

const AgentsSchema = v.pipe(
  v.array(AgentSchema),
  v.checkItems(
    ({ name }, at, all) => all.findIndex((other) => other.name === name) === at,
    ({ input }) => `the name "${input.name}" is used twice`,
  ),
);

export const SettingsSchema = section({
  schema_version: v.optional(v.literal(1)),
  notify_command: described(
    v.optional(NonEmptyText),
    "A shell command that runs for each notification, with the text in $DROVER_TITLE and $DROVER_BODY and on standard input",
  ),
  agents: described(v.optional(AgentsSchema, []), "The team lead's workers, and their accounts"),
  role_costs: described(v.optional(table(amount), {}), "The percentage of a quota that each role uses"),
  profiles: described(
    v.optional(table(ProfileSchema), {}),
    "Changes to how each kind of CLI is launched, read and typed into",
  ),
  launchers: described(v.optional(LaunchersSchema, {}), "The commands that start a team's agents, by name"),
});

export type Settings = v.InferOutput<typeof SettingsSchema>;
export type AgentSettings = v.InferOutput<typeof AgentSchema>;
export type ProfileSettings = v.InferOutput<typeof ProfileSchema>;

export const settingsPath = (): string => xdg("CONFIG", "drover", "config.json");

/** The files that hold the user's settings, the weaker first. */
export function settingsFiles(): string[] {
  return [xdg("CONFIG", "teamlead", "config.json"), settingsPath()].filter((path) => existsSync(path));
}

/** Where both files name a worker, a role, a kind or a launcher, the stronger one's entry counts whole. */
function overlay(weaker: Settings, stronger: Settings): Settings {
  const isReplaced = ({ name }: AgentSettings): boolean => stronger.agents.some((each) => each.name === name);
  return {
    ...weaker,
    ...stronger,
    agents: [...weaker.agents.filter((agent) => !isReplaced(agent)), ...stronger.agents],
    role_costs: { ...weaker.role_costs, ...stronger.role_costs },
    profiles: { ...weaker.profiles, ...stronger.profiles },
    launchers: { ...weaker.launchers, ...stronger.launchers },
  };
}

/** The default files are optional. One that was asked for is not, and stands alone. */
export function loadSettings(explicitPath?: string): Settings {
  return (explicitPath ? [explicitPath] : settingsFiles())
    .map((path) => readJson(path, SettingsSchema, { what: "config", code: "config_error" }))
    .reduce(overlay, v.parse(SettingsSchema, {}));
}
