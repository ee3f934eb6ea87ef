import { join } from "node:path";
import developer from "../../../templates/brief-developer.md" with { type: "text" };
import release from "../../../templates/brief-release.md" with { type: "text" };
import reviewer from "../../../templates/brief-reviewer.md" with { type: "text" };
import tester from "../../../templates/brief-tester.md" with { type: "text" };
import common from "../../../templates/COMMON.md" with { type: "text" };
import { fill } from "../../briefs/template.ts";
import type { Brief } from "../../crew/mod.ts";
import { Fault } from "../../util/fault.ts";
import { readText } from "../../util/input.ts";
import { assignmentBrief } from "./assignment.ts";
import { type BriefValues, invalidValues, withAccess, withDefaults } from "./brief-values.ts";

/** Gives the template with this file name. */
export type Templates = (file: string) => string;

export const COMMON_FILE = "COMMON.md";
/** A role is part of file names. */
export const ROLE_NAME = /^[a-z0-9][\w-]{0,39}$/i;

export function briefFile(role: string): string {
  return `brief-${role}.md`;
}

const EMBEDDED = new Map([
  [COMMON_FILE, common],
  ...Object.entries({ developer, reviewer, tester, release }).map(
    ([role, text]) => [briefFile(role), text] as const,
  ),
]);

export const builtInTemplates: Templates = (file) => {
  const template = EMBEDDED.get(file);
  if (template) return template;
  throw new Fault("template_error", `No template "${file}" is built in`, {
    next: "Use the roles developer, reviewer, tester and release, or give a folder of your own templates",
  });
};

export function templatesIn(folder: string): Templates {
  return (file) => readText(join(folder, file), { what: "template", code: "template_error" });
}

function render(templates: Templates, file: string, values: BriefValues): string {
  const { text, unfilled, malformed } = fill(templates(file), values);
  if (malformed) {
    const message = `Cannot scan ${file} for placeholders: ${malformed}; nothing was written`;
    throw new Fault("scan_failed", message, {
      kind: "tool",
      next: "Correct the template and repeat the command. Dispatch nothing until it passes",
    });
  }
  if (unfilled.length > 0) throw invalidValues(`${file} has no value for ${unfilled.join(", ")}`);
  return text;
}

export function renderCommon(templates: Templates, shared: BriefValues): string {
  return render(templates, COMMON_FILE, withAccess(shared));
}

export function renderBrief(templates: Templates, role: string, values: BriefValues): string {
  return render(templates, briefFile(role), withDefaults(role, values));
}

/** One role's whole assignment from the built-in templates, ready for `briefWorker`. It writes nothing. */
export function composeBrief(role: string, values: BriefValues, folder: string, task?: string): Brief {
  const common = renderCommon(builtInTemplates, values);
  const brief = renderBrief(builtInTemplates, role, values);
  return assignmentBrief({ role, common, brief, folder, task, branch: values.BRANCH });
}
