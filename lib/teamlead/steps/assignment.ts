import { frozenPath } from "../../briefs/freeze.ts";
import { pointerTo } from "../../briefs/pointer.ts";
import { reportNamedIn, sealFor } from "../../briefs/report-file.ts";
import type { Brief } from "../../crew/mod.ts";
import { canonical } from "../../util/paths.ts";

interface RoleBrief {
  role: string;
  /** The texts of COMMON.md and of the role's brief. */
  common: string;
  brief: string;
  /** Where the two are frozen as one file. */
  folder: string;
  task?: string;
  branch?: string;
}

export function assignmentBrief({ role, common, brief, folder, task, branch }: RoleBrief): Brief {
  const content = `${common.trimEnd()}\n\n${brief}`;
  const path = frozenPath(folder, role, content);
  const report = reportNamedIn(brief);
  return {
    content,
    path,
    line: pointerTo(path, `New assignment from the team lead. You are the ${role.toUpperCase()}.`),
    report: report && canonical(report),
    seal: report && sealFor(report),
    task,
    role,
    branch: branch ?? /^- Branch: `([^`\n]+)`$/m.exec(brief)?.[1],
  };
}

/** The shared checkout that an assignment names, as COMMON.md words it. */
export function checkoutNamedIn(content: string): string | undefined {
  return /^- The shared checkout is `([^`\n]+)`/m.exec(content)?.[1];
}
