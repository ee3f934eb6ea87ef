import { join } from "node:path";
import developer from "../../../templates/brief-developer.md" with { type: "text" };
import release from "../../../templates/brief-release.md" with { type: "text" };
import reviewer from "../../../templates/brief-reviewer.md" with { type: "text" };
import tester from "../../../templates/brief-tester.md" with { type: "text" };
import common from "../../../templates/COMMON.md" with { type: "text" };
import { Fault } from "../../util/fault.ts";
import { readText } from "../../util/input.ts";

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
