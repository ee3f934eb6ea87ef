import { fill } from "../../briefs/template.ts";
import type { Brief } from "../../crew/mod.ts";
import { Fault } from "../../util/fault.ts";
import { assignmentBrief } from "./assignment.ts";
import { type BriefValues, invalidValues, withAccess, withDefaults } from "./brief-values.ts";
import { briefFile, builtInTemplates, COMMON_FILE, type Templates } from "./templates.ts";

function render(templates: Templates, file: string, values: BriefValues): string {
  const { text, unfilled, malformed } = fill(templates(file), values);
  if (malformed) {
    throw new Fault(
      "scan_failed",
      `Cannot scan ${file} for placeholders: ${malformed}; nothing was written`,
      {
        kind: "tool",
        next: "Correct the template and repeat the command. Dispatch nothing until it passes",
      },
    );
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
