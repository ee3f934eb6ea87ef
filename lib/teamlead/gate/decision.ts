import type { Finding, Report } from "../../briefs/report.ts";
import type { Ci } from "../../forge/forge.ts";
import { head, oneLine } from "../../util/text.ts";
import type { CurrentReport } from "../reports/current.ts";
import { flawsOf, GATED_ROLES, type GatedRole, sentencesFor } from "../reports/flaws.ts";
import type { Weakening } from "../weakened/list.ts";
import type { Judged } from "./relabels.ts";

export interface Condition {
  name: GatedRole | "tip" | "protected" | "merge" | "checks" | "base" | "ci" | "evidence";
  /** `skipped`: there is nothing to hold the commit to, or no commit yet to hold to it. */
  state: "met" | "unmet" | "pending" | "skipped";
  reason: string;
  /** The checks passed only on their second run. */
  flaky?: boolean;
  /** The end of what failed. */
  log?: string;
  /** The report, or the whole log. */
  path?: string;
}

/** A role's report, and what the ledger knows of it. */
export interface GateReport {
  path: string | undefined;
  /** Undefined, with `absence`, when there is no whole report. */
  report: CurrentReport | undefined;
  absence?: string;
  /** Undefined when no brief on record asked for this report. */
  writer: { name: string; isAuthor: boolean } | undefined;
  findings: Judged[];
}

export type GateReports = Record<GatedRole, GateReport>;

const ITEMS_QUOTED = 5;

const quote = (text: string): string => `"${oneLine(head(text, 200))}"`;

function listed(what: string, items: string[]): string | false {
  const more = items.length > ITEMS_QUOTED ? `, and ${items.length - ITEMS_QUOTED} more` : "";
  return items.length > 0 && `${what}: ${items.slice(0, ITEMS_QUOTED).join(", ")}${more}`;
}

function commitIn({ report }: GateReport): string | undefined {
  return report?.sha === "none" ? undefined : report?.sha;
}

function flawsOfResult({ blocked, unmet }: Report, findings: Finding[]): (string | false)[] {
  const blocking = findings.filter(({ label }) => label === "blocking");
  return [
    blocked !== undefined && `It is BLOCKED: ${quote(blocked)}`,
    listed(
      "Blocking",
      blocking.map(({ number, text }) => `finding ${number} ${quote(text)}`),
    ),
    listed("Unmet", unmet.map(quote)),
  ];
}

function judgeReport(
  role: GatedRole,
  reports: GateReports,
  branch: string,
  weakened: Weakening[],
): Condition {
  const testimony = reports[role];
  const { path, report, writer } = testimony;
  if (!report) return { name: role, state: "unmet", reason: testimony.absence ?? "There is no report", path };
  const flaws = [
    ...sentencesFor(flawsOf({ role, branch, commit: commitIn(reports.developer), weakened }, report)),
    ...flawsOfResult(report, testimony.findings),
    !writer && "No brief on record asked for this report, so its writer is unknown",
    role !== "developer" && writer?.isAuthor && `${writer.name} wrote it, and is an author of ${branch}`,
  ].filter(Boolean);
  if (flaws.length > 0) return { name: role, state: "unmet", reason: flaws.join(". "), path };
  const did = {
    developer: `pushed ${report.sha} to ${branch}`,
    reviewer: `reviewed ${report.sha}, and no finding is blocking`,
    tester: `verified ${report.sha}, with the gates run and every criterion met`,
  };
  return { name: role, state: "met", reason: `${writer?.name} ${did[role]}`, path };
}

function judgeTip(reports: GateReports, branch: string, tip: string | undefined): Condition {
  if (!tip) return { name: "tip", state: "unmet", reason: `origin has no branch ${branch}` };
  const named = [...new Set(GATED_ROLES.flatMap((role) => commitIn(reports[role]) ?? []))];
  const others = named.filter((sha) => !tip.startsWith(sha));
  const at = `origin/${branch} is at ${tip}`;
  if (named.length === 0) return { name: "tip", state: "unmet", reason: `${at}, which no report names` };
  if (others.length > 0)
    return { name: "tip", state: "unmet", reason: `${at}, not at the reported ${others.join(" or ")}` };
  return { name: "tip", state: "met", reason: `${at}, the reported commit` };
}

/** The round's four conditions. */
export function judgeRound(
  reports: GateReports,
  branch: string,
  tip: string | undefined,
  weakened: Weakening[],
): Condition[] {
  return [
    ...GATED_ROLES.map((role) => judgeReport(role, reports, branch, weakened)),
    judgeTip(reports, branch, tip),
  ];
}

const CI_STATES = {
  none: "skipped",
  green: "met",
  pending: "pending",
  red: "unmet",
  needs_person: "unmet",
} as const;

export function ciCondition({ state, reason, log }: Ci): Condition {
  return { name: "ci", state: CI_STATES[state], reason, log };
}

export function decide(conditions: Condition[]): "open" | "shut" | "pending" {
  const has = (wanted: Condition["state"]): boolean => conditions.some(({ state }) => state === wanted);
  return has("unmet") ? "shut" : has("pending") ? "pending" : "open";
}
