import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Program, type Reply, script } from "../../cli/command.ts";
import { count, positional, text } from "../../cli/options.ts";
import { fromEnv } from "../../cli/parse.ts";
import { toFault } from "../../util/fault.ts";
import { writeWhole } from "../../util/files.ts";
import { warn } from "../../util/output.ts";
import { canonical } from "../../util/paths.ts";
import { invalidValues, withDefaults } from "./brief-values.ts";
import { renderBrief, renderCommon } from "./compose.ts";
import { briefFile, builtInTemplates, COMMON_FILE, type Templates, templatesIn } from "./templates.ts";
import { type RoundValues, readValues } from "./values-file.ts";
import { withWeakened } from "./weakened-values.ts";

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
