import { join, resolve } from "node:path";
import * as v from "valibot";
import { type Command, command } from "../../cli/command.ts";
import { duration, optional, text } from "../../cli/options.ts";
import { fromEnv } from "../../cli/parse.ts";
import { Fault } from "../../util/fault.ts";
import { writeWhole } from "../../util/files.ts";
import { readJson, type Source, table } from "../../util/input.ts";
import { stateDir } from "../../util/paths.ts";
import { isoSeconds, oneLine } from "../../util/text.ts";
import { LEAD_OPTIONS, NOW, openLead } from "../lead.ts";
import { adoptLine, currentTeam, recoverLine } from "../members.ts";
import { blankRow, cell, holdStandup, type StandupRow } from "./standup.ts";

const HEADINGS = ["Agent", "Role(s)", "Done", "Plan", "Blocked"];
const WIDTHS = [14, 12, 26, 22, 18];
/** Inside the banner's frame, which is as wide as the table: 108 columns. */
const BANNER_WIDTH = 104;

function cellsOf({ agent, note, roles, done, plan, blocked }: StandupRow): string[] {
  return [note ? `${agent} (${note})` : agent, roles, done, plan, blocked].map((text) => text || "—");
}

function framed(cells: string[], widths: number[], edge: string): string {
  const columns = widths.map((width, at) => Bun.wrapAnsi(cells[at] ?? "", width, { hard: true }).split("\n"));
  const padded = (text: string, width: number): string =>
    text + " ".repeat(Math.max(0, width - Bun.stringWidth(text)));
  const height = Math.max(...columns.map(({ length }) => length));
  return Array.from({ length: height }, (_, row) => {
    const parts = widths.map((width, at) => padded(columns[at]?.[row] ?? "", width));
    return `${edge} ${parts.join(` ${edge} `)} ${edge}`;
  }).join("\n");
}

function rule(left: string, joint: string, right: string): string {
  return left + WIDTHS.map((width) => "─".repeat(width + 2)).join(joint) + right;
}

/** For a terminal. */
function boxTable(title: string, rows: StandupRow[]): string {
  const bar = "═".repeat(BANNER_WIDTH + 2);
  const body = [HEADINGS, ...rows.map(cellsOf)].map((cells) => framed(cells, WIDTHS, "│"));
  return [
    `╔${bar}╗`,
    framed([title], [BANNER_WIDTH], "║"),
    `╚${bar}╝`,
    rule("┌", "┬", "┐"),
    body.join(`\n${rule("├", "┼", "┤")}\n`),
    rule("└", "┴", "┘"),
  ].join("\n");
}

function markdownTable(title: string, rows: StandupRow[]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((text) => text.replace(/[|\\<]/g, "\\$&")).join(" | ")} |\n`;
  return `# ${title}\n\n${[HEADINGS, HEADINGS.map(() => "---"), ...rows.map(cellsOf)].map(line).join("")}`;
}

const WAIT_MS = 90_000;
const UNBLOCKED = /^\p{P}*(?:(?:none|nothing|no|n\/a)\p{P}*)?$/iu;

const words = v.pipe(v.string(), v.transform(cell));
const some = v.exactOptional(words);
const ExtraSchema = table(v.strictObject({ roles: some, done: some, plan: some, blocked: some, note: some }));
const RolesSchema = table(words);

/** Adds the rows and cells that the lead supplied. They fill in for a worker that gave no answer, and replace none. */
function amended(
  rows: StandupRow[],
  extra: Record<string, Partial<StandupRow>>,
  roles: Record<string, string>,
): StandupRow[] {
  const others = Object.keys(extra).filter((name) => !rows.some(({ agent }) => agent === name));
  const isAnswered = ({ source }: StandupRow): number => Number(source === "answered");
  return [...rows, ...others.map((name) => blankRow(cell(name), ""))]
    .map((row) => (isAnswered(row) ? row : { ...row, ...extra[row.agent] }))
    .map((row) => (Object.hasOwn(roles, row.agent) ? { ...row, roles: roles[row.agent] ?? "" } : row))
    .sort((a, b) => isAnswered(b) - isAnswered(a) || a.agent.localeCompare(b.agent));
}

export const STANDUP: Command = command({
  name: "standup",
  summary: "Ask every idle worker what it did, plans and is blocked by, and print one table",
  options: {
    timeout: optional(
      duration("s", "How long to wait for answers (default: $STANDUP_WAIT_BUDGET_SEC, or 90)"),
    ),
    team: optional(text("LABEL", "The team's name, for the banner")),
    reports: optional(
      text("DIR", "Where answers and the table go (default: beside each worker's last report)"),
    ),
    out: optional(text("FILE", "Where the Markdown table goes")),
    roles: optional(text("FILE", "JSON: agent to the text of its Role(s) cell")),
    extra: optional(
      text("FILE", "JSON: agent to {roles, done, plan, blocked, note}, for those who give no answer"),
    ),
    now: NOW,
    ...LEAD_OPTIONS,
  },
  notes:
    "Nobody is cleared or interrupted: a busy worker's row comes from the ledger. Within ten minutes a repeat asks nobody twice, and picks up late answers.",
  async run(flags) {
    const source: Source = { what: "standup file", code: "usage_error" };
    const extra = flags.extra ? readJson(flags.extra, ExtraSchema, source) : {};
    const roles = flags.roles ? readJson(flags.roles, RolesSchema, source) : {};
    const timeoutMs =
      flags.timeout ??
      fromEnv("teamlead.sh standup", "STANDUP_WAIT_BUDGET_SEC", duration("s", "")) ??
      WAIT_MS;
    const crew = openLead(flags);
    const heard = await holdStandup(crew, await currentTeam(crew, flags), {
      timeoutMs,
      folder: flags.reports,
    });
    if (heard.length === 0) {
      throw new Fault("no_team", "This lead has no running workers", {
        next: `See the agents that are running with \`herdr agent list\`, then: ${adoptLine(flags, ["NAME"])}. After a Herdr restart: ${recoverLine(flags)}`,
      });
    }
    const rows = amended(heard, extra, roles);
    const now = flags.now ?? isoSeconds(Date.now());
    const title = oneLine(`STANDUP — ${now} ${flags.team ?? ""}`);
    const markdown_path = resolve(
      flags.out ?? join(flags.reports ?? stateDir("standups"), `standup-${now.slice(0, 10)}.md`),
    );
    writeWhole(markdown_path, markdownTable(title, rows));
    const [answered, unasked, silent] = ["answered", "unasked", "silent"].map((kind) =>
      rows.flatMap(({ agent, source }) => (source === kind ? agent : [])),
    );
    const blockers = rows
      .filter(({ blocked }) => !UNBLOCKED.test(blocked))
      .map(({ agent, blocked, dialog }) => ({
        agent,
        blocked,
        pane_id: dialog?.pane_id,
        dialog: dialog?.text,
      }));
    return { json: { markdown_path, block: boxTable(title, rows), answered, unasked, silent, blockers } };
  },
});
