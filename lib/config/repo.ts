import { existsSync } from "node:fs";
import * as v from "valibot";
import { writeWhole } from "../util/files.ts";
import { keyword, NonEmptyText, readJson, type Source } from "../util/input.ts";
import { toJson } from "../util/output.ts";
import { xdg } from "../util/paths.ts";
import { digest } from "../util/text.ts";

export const MERGE_METHODS = ["squash", "merge", "rebase"] as const;

export type MergeMethod = (typeof MERGE_METHODS)[number];
export const ROLES = ["developer", "reviewer", "tester"] as const;
export const FORGES = ["github", "gitea", "forgejo", "git"] as const;
export const LANDING_PLACES = ["parent", "origin"] as const;

const commands = v.optional(v.array(NonEmptyText), []);
const seconds = v.pipe(v.number(), v.gtValue(0));

const RepoSchema = v.object({
  trusted: v.optional(v.boolean(), false),
  /** Shell commands, which the user wrote. */
  setup: commands,
  checks: commands,
  /** The operator means changes to merge with neither checks nor CI. */
  no_checks: v.optional(v.boolean(), false),
  /** Globs. A commit that changes a path which matches one needs the operator's approval. */
  protect: v.optional(v.array(NonEmptyText), []),
  /** A kind for each worker that `drover run` launches. */
  hire: v.optional(v.array(NonEmptyText), []),
  /** The kinds that may take each role. With none listed, any may. */
  role_kinds: v.optional(v.record(v.picklist(ROLES), v.array(NonEmptyText)), {}),
  /** No seat goes to a worker whose account has only this much left. */
  quota_reserve_pct: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(99)), 0),
  /** Logins whose remarks on a pull request go to the developer. */
  review_bots: v.optional(v.array(NonEmptyText), []),
  seat_timeout_s: v.optional(seconds, 5400),
  setup_timeout_s: v.optional(seconds, 600),
  checks_timeout_s: v.optional(seconds, 1800),
  merge_method: v.optional(keyword(MERGE_METHODS), "squash"),
  /** The operator's own words, for a repository that they do not own. */
  permission: v.optional(v.nullable(v.string()), null),
  /** Null leaves it to the origin's address. The URL is the server's, and the only one that gets its token. */
  forge: v.optional(v.nullable(keyword(FORGES)), null),
  forge_url: v.optional(v.nullable(v.pipe(v.string(), v.url(), v.regex(/^https?:/))), null),
  /** Where a task's changes go when the origin is a fork. */
  land_in: v.optional(keyword(LANDING_PLACES), "parent"),
  /** On a network remote that is no known forge, Drover may push to the base. */
  land_directly: v.optional(v.boolean(), false),
});

export type RepoSettings = v.InferOutput<typeof RepoSchema>;

/** Kept outside the repository, so that neither a clone nor a worker's commit can grant itself anything. */
export function repoSettingsPath(identity: string): string {
  return xdg("CONFIG", "drover", "repos", `${digest(identity)}.json`);
}

/** `identity` comes from `identityOf` in `git/repository.ts`. */
export function loadRepoSettings(identity: string): RepoSettings {
  const path = repoSettingsPath(identity);
  const source: Source = { what: "repository settings file", code: "config_error" };
  return existsSync(path) ? readJson(path, RepoSchema, source) : v.parse(RepoSchema, {});
}

export function saveRepoSettings(identity: string, changes: Partial<RepoSettings>): RepoSettings {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const settings = { ...loadRepoSettings(identity), ...Object.fromEntries(given) };
  if (given.length > 0)
    writeWhole(repoSettingsPath(identity), `${toJson({ repository: identity, ...settings })}\n`);
  return settings;
}
