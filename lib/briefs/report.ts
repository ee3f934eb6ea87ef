import { Fault } from "../util/fault.ts";
import { MIB, readText } from "../util/input.ts";
import { plain } from "../util/text.ts";
import { type Fields, settleFields } from "./report-fields.ts";
import { isNone, narrowed, undressed } from "./report-lines.ts";
import { BAD_LABEL, Outline, type Section } from "./report-outline.ts";

export type Severity = "blocking" | "advisory";

export interface Finding {
  /** From 1, in the report's order. */
  number: number;
  label: Severity;
  text: string;
}

export interface Report extends Fields {
  findings: Finding[];
  met: string[];
  unmet: string[];
  /** The text of the Gates section, unless it is missing, empty or "None". */
  gates: string | undefined;
  /** What the worker is stuck on. */
  blocked: string | undefined;
  /** What is missing or ambiguous, a sentence each. A report with a problem proves nothing. */
  problems: string[];
}

export const REPORT_LIMIT = 16 * MIB;
const PROBLEMS_SHOWN = 5;
const FAILED_GATE = /[:`—–)-][^a-z\d]*fail(?:s|ed)?[^a-z\d]*$/i;

function withoutSeal(text: string): string {
  const whole = text.trimEnd();
  const at = whole.lastIndexOf("\n") + 1;
  return /^report[:：]\s*\//i.test(undressed(whole.slice(at, at + 100))) ? whole.slice(0, at) : whole;
}

/** A developer is asked to see a test fail first, so only its last run of each command counts. */
function gateResults({ role, gates = "" }: Pick<Report, "role" | "gates">): string[] {
  const lines = gates.split("\n");
  if (role !== "developer") return lines;
  return [...new Map(lines.map((line) => [/`[^`]+`/.exec(line)?.[0] ?? line, line])).values()];
}

function doubtsAbout(outline: Outline, report: Omit<Report, "problems">): string[] {
  const quoted = (text: string): string => `"${text.trim().slice(0, 100)}"`;
  const strays = outline.strays.slice(0, PROBLEMS_SHOWN).map(([section, text]) => {
    const labels = section === "findings" ? "[blocking] nor [advisory]" : "[met] nor [unmet]";
    return `Under ${section === "findings" ? "Findings" : "Criteria"}, ${quoted(text)} is labelled neither ${labels}`;
  });
  const mixed = outline.items.find(
    ({ label, lines }) =>
      (label === "advisory" || label === "met") && lines.some((line) => BAD_LABEL.test(narrowed(line))),
  );
  const failed = gateResults(report).find((line) => FAILED_GATE.test(narrowed(line.slice(-40))));
  const listed = outline.bodies.get("findings");
  const saysNothing = report.findings.length === 0 && !listed?.some((line) => /[a-z\d]/i.test(line));
  return [
    ...strays,
    mixed && `The item ${quoted(mixed.lines[0] ?? "")} has two labels`,
    failed && report.verdict === "pass" && `It says pass, but under Gates it says ${quoted(failed)}`,
    saysNothing &&
      (listed ? "Its Findings section is empty, where it should say None" : "It has no Findings section"),
  ].flatMap((problem) => problem || []);
}

/** Never throws, and takes time in proportion to the text. */
export function parseReport(text: string): Report {
  const outline = new Outline(withoutSeal(plain(text).replace(/^\ufeff/, "")));
  const { fields, problems } = settleFields(outline.stated);
  const body = (section: Section): string | undefined => {
    const said = outline.bodies.get(section)?.join("\n").trim();
    return said === undefined || isNone(said.replace(/^[-*] /, "")) ? undefined : said;
  };
  const items = outline.items.map(({ label, lines }) => ({ label, text: lines.join("\n").trim() }));
  const criteria = (wanted: string): string[] =>
    items.flatMap(({ label, text }) => (label === wanted ? text : []));
  const blocked = body("blocked") ?? (fields.verdict === "blocked" ? "" : undefined);
  const report = {
    ...fields,
    findings: items
      .flatMap(({ label, text }) => (label === "blocking" || label === "advisory" ? { label, text } : []))
      .map((finding, at) => ({ number: at + 1, ...finding })),
    met: criteria("met"),
    unmet: criteria("unmet"),
    gates: body("gates") || undefined,
    blocked: blocked === "" ? "It gives no reason" : blocked,
  };
  return { ...report, problems: [...problems, ...doubtsAbout(outline, report)] };
}

/** A file that is missing, too large or not text gives a report with that one problem. */
export function readReport(path: string): Report {
  try {
    return parseReport(readText(path, { what: "report", code: "report_error", limit: REPORT_LIMIT }));
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    return { ...parseReport(""), problems: [error.message] };
  }
}
