import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import * as v from "valibot";
import { namesIn } from "../../briefs/template.ts";
import { type Program, type Reply, script } from "../../cli/command.ts";
import { count, positional, text } from "../../cli/options.ts";
import { fromEnv } from "../../cli/parse.ts";
import { defaultBase, fetchBranches } from "../../git/origin.ts";
import { repositoryAt } from "../../git/repository.ts";
import { caught, Fault, toFault } from "../../util/fault.ts";
import { writeWhole } from "../../util/files.ts";
import { readJson, table } from "../../util/input.ts";
import { warn } from "../../util/output.ts";
import { canonical } from "../../util/paths.ts";
import { plain } from "../../util/text.ts";
import { listFor } from "../weakened/answers.ts";
import { findSensitive } from "../weakened/find.ts";
import { ALWAYS_ACCEPTED, type BriefValues, invalidValues, withDefaults } from "./brief-values.ts";
import {
  briefFile,
  builtInTemplates,
  COMMON_FILE,
  ROLE_NAME,
  renderBrief,
  renderCommon,
  type Templates,
  templatesIn,
} from "./compose.ts";

interface RoundValues {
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

function readValues(path: string, templates: Templates): RoundValues {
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

async function listOf({ SHARED_CHECKOUT = "", BRANCH = "", BASE, SHA }: BriefValues): Promise<string> {
  const base = BASE || (await defaultBase(SHARED_CHECKOUT));
  const [tip, baseTip] = await fetchBranches(SHARED_CHECKOUT, [BRANCH, base.replace(/^origin\//, "")]);
  const commit = SHA || tip;
  // A fork's base is no branch of the origin, and has been fetched by `verify-authority.sh`.
  return listFor((commit && (await findSensitive(SHARED_CHECKOUT, baseTip ?? base, commit))?.weakened) || []);
}

/** Adds the list of weakened tests to the values of a judge that is to examine a commit. */
async function withWeakened(role: string, values: BriefValues): Promise<BriefValues> {
  const judges = (role === "reviewer" || role === "tester") && withDefaults(role, values).PHASE === "2";
  const { SHARED_CHECKOUT, WEAKENED } = values;
  if (!judges || WEAKENED !== undefined || !SHARED_CHECKOUT || !repositoryAt(SHARED_CHECKOUT)) return values;
  const list = await caught(() => listOf(values));
  if (!(list instanceof Fault)) return { ...values, WEAKENED: list };
  warn(`The ${role}'s brief lists no weakened tests, which the gate may yet ask about: ${list.message}`);
  return values;
}

const NAME = "compose-briefs.sh";
const REPORT_LIMIT = 100;

function checkReports({ roles }: RoundValues, outputs: string[]): void {
  const limit = fromEnv(NAME, "TEAMLEAD_REPORT_PATH_MAX_COLS", count("")) ?? REPORT_LIMIT;
  const taken = outputs.map((path) => canonical(path));
  for (const [role, { REPORT }] of roles) {
    if (!REPORT) continue;
    const refuse = (problem: string): never => {
      throw invalidValues(`The ${role}'s REPORT ${JSON.stringify(REPORT)} ${problem}`);
    };
    if (!/^\/[^`\n\t]*[^`\s/]$/.test(REPORT))
      refuse("is not the absolute path of a file, on one line and with no backtick");
    if ([...REPORT].length > limit)
      refuse(`is longer than ${limit} characters: use a shorter reports folder`);
    if (taken.includes(canonical(REPORT))) refuse("is also a brief, or another role's report");
    if (existsSync(REPORT)) refuse("exists already: each brief needs a fresh one");
    taken.push(canonical(REPORT));
  }
}

/** Renders everything before it writes anything. */
async function compose(templates: Templates, valuesPath: string, folder: string): Promise<Reply> {
  const values = readValues(valuesPath, templates);
  const common = { path: join(folder, COMMON_FILE), text: renderCommon(templates, values.shared) };
  const briefs = await Promise.all(
    values.roles.map(async ([role, own]) => {
      const listsWeakened = templates(briefFile(role)).includes("{{WEAKENED}}");
      const text = renderBrief(templates, role, listsWeakened ? await withWeakened(role, own) : own);
      return { role, path: join(folder, briefFile(role)), text };
    }),
  );
  const files = [common, ...briefs];
  checkReports(
    values,
    files.map(({ path }) => path),
  );
  for (const { path, text } of files) writeWhole(path, text);
  for (const [role, own] of values.roles) {
    const isPinnable =
      templates(briefFile(role)).includes("{{SHA}}") && withDefaults(role, own).PHASE !== "1";
    if (isPinnable && !own.SHA) warn(`The ${role} has no SHA, so its brief has it find the commit itself`);
  }
  return {
    json: { common: common.path, briefs: Object.fromEntries(briefs.map(({ role, path }) => [role, path])) },
  };
}

export const COMPOSE_BRIEFS: Program = script({
  name: NAME,
  summary: "Fill COMMON.md and each role's brief from one values file.",
  options: {
    templates: positional(text("DIR", 'The folder of COMMON.md and brief-<role>.md, or "built-in"')),
    values: positional(text("FILE", '{"shared": {...}, "roles": {"<role>": {...}}}; - is standard input')),
    "reports-dir": positional(text("DIR", "Where the briefs are written")),
  },
  notes:
    "Exit 0: written. 1: bad arguments, or a file cannot be read or written. 2: the values are wrong. 3: a template cannot be scanned. With 2 or 3 nothing is written.",
  exits: { usage: 1, precondition: 1, invalid: 2, tool: 1 },
  async run(flags) {
    const templates = flags.templates === "built-in" ? builtInTemplates : templatesIn(flags.templates);
    try {
      return await compose(templates, flags.values, resolve(flags["reports-dir"]));
    } catch (error) {
      const fault = toFault(error);
      return { fault, exit: fault.code === "scan_failed" ? 3 : undefined };
    }
  },
});
