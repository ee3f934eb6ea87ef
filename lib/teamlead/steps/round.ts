import { dirname, resolve } from "node:path";
import * as v from "valibot";
import type { Brief } from "../../crew/mod.ts";
import { Fault } from "../../util/fault.ts";
import { NonEmptyText, parseDocument, readJson, readText, type Source, table } from "../../util/input.ts";
import { firstRepeat } from "../../util/lists.ts";
import { assignmentBrief } from "./assignment.ts";
import { ROLE_NAME } from "./compose.ts";

/** One role of a round: who takes it, and what they are to read. */
export interface RoundRole {
  role: string;
  agent: string;
  /** The files as they were given. The worker reads the frozen copy of both. */
  briefPath: string;
  commonPath: string;
  brief: Brief;
}

interface RoundFiles {
  assignments: string;
  brief: [string, string][];
  common: string;
  task: string | undefined;
}

const PLAN: Source = { what: "plan", code: "plan_error" };
const BRIEF: Source = { what: "brief", code: "brief_error" };

const isPlan = (input: unknown): boolean =>
  typeof input === "object" && input !== null && "assignments" in input;
const RolesSchema = v.pipe(
  table(
    NonEmptyText,
    v.pipe(v.string(), v.regex(ROLE_NAME, "a role is made of letters, digits and hyphens")),
  ),
  v.minEntries(1, "it assigns no role"),
);
const PlanSchema = v.lazy((input) =>
  isPlan(input)
    ? v.pipe(
        v.object({ assignments: RolesSchema }),
        v.transform(({ assignments }) => assignments),
      )
    : RolesSchema,
);

export function isInline(assignments: string): boolean {
  return assignments.trimStart().startsWith("{");
}

function checkRoles(roles: Record<string, string>, briefed: string[]): void {
  const refuse = (message: string, next: string): never => {
    throw new Fault("usage_error", message, { next });
  };
  const doubled = firstRepeat(Object.values(roles));
  if (doubled) refuse(`${doubled} is given two roles`, "Fold both into one brief, or use another worker");
  const twice = firstRepeat(briefed);
  if (twice) refuse(`--brief is given twice for ${twice}`, "Give each role one brief");
  const stray = briefed.find((role) => !Object.hasOwn(roles, role));
  if (stray) refuse(`The plan has no role "${stray}"`, `Its roles are ${Object.keys(roles).join(", ")}`);
  const bare = Object.keys(roles).filter((role) => !briefed.includes(role));
  if (bare.length === 0) return;
  refuse(
    `No --brief is given for ${bare.join(", ")}`,
    `Add --brief ${bare[0]}=PATH. To dispatch only some roles, give those alone: --assignments '{"ROLE":"AGENT"}'`,
  );
}

function readBrief(path: string): string {
  const text = readText(path, BRIEF);
  if (text.trim()) return text;
  throw new Fault(BRIEF.code, `The brief "${path}" is empty`, { next: "Compose it again" });
}

/** Reads and checks all of a round's files, before anything is sent or written. */
export function readRound(files: RoundFiles): RoundRole[] {
  const { assignments, task } = files;
  const roles = isInline(assignments)
    ? parseDocument("JSON", assignments, PlanSchema, PLAN, "in --assignments")
    : readJson(assignments, PlanSchema, PLAN);
  checkRoles(
    roles,
    files.brief.map(([role]) => role),
  );
  const commonPath = resolve(files.common);
  const common = readBrief(commonPath);
  const paths = new Map(files.brief);
  const seats = Object.entries(roles).map(([role, agent]): RoundRole => {
    const briefPath = resolve(paths.get(role) ?? "");
    const brief = assignmentBrief({
      role,
      common,
      brief: readBrief(briefPath),
      folder: dirname(briefPath),
      task,
    });
    return { role, agent, briefPath, commonPath, brief };
  });
  const shared = firstRepeat(seats.flatMap(({ brief }) => brief.report ?? []));
  if (!shared) return seats;
  throw new Fault(BRIEF.code, `Two briefs name the report "${shared}"`, {
    next: "Give each role its own brief, with a REPORT of its own",
  });
}
