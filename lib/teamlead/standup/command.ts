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
import { cell } from "./answer.ts";
import { blankRow, holdStandup, type StandupRow } from "./standup.ts";
import { boxTable, markdownTable } from "./table.ts";

const WAIT_MS = 90_000;
const UNBLOCKED = /^\p{P}*(?:(?:none|nothing|no|n\/a)\p{P}*)?$/iu;

const words = v.pipe(v.string(), v.transform(cell));
const some = v.exactOptional(words);
const ExtraSchema = table(v.strictObject({ roles: some, done: some, plan: some, blocked: some, note: some }));
const RolesSchema = table(words);

/** The lead's own words fill in for a worker that gave no answer, and never replace one. */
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
