import { aligned } from "../../util/columns.ts";
import { span } from "../../util/span.ts";
import { oneLine, plain } from "../../util/text.ts";
import type { AgentRecord, Snapshot, WindowRecord } from "./record.ts";

const BAR_CELLS = 20;
const HEADINGS = ["WORKER", "STATE", "WINDOW", "LEFT", "RESETS", "READ"];

/** Only a spent window is drawn empty, and only an untouched one full. */
function bar(pct: number): string {
  const exact = (pct / 100) * BAR_CELLS;
  const filled = exact < 1 ? Math.ceil(exact) : Math.floor(exact);
  return `${"█".repeat(filled).padEnd(BAR_CELLS, "░")} ${String(Math.floor(pct)).padStart(3)}%`;
}

function resetCell({ resets, resets_at, has_reset }: WindowRecord, now: number): string {
  if (has_reset) return "has reset";
  if (!resets_at) return resets ?? "";
  const at = new Date(resets_at);
  const local = at.toLocaleString("en-GB", { weekday: "short", hour: "2-digit", minute: "2-digit" });
  return `${local} (in ${span(at.getTime() - now)})`;
}

function rowsOf(name: string, record: AgentRecord, now: number): string[][] {
  const windows = Object.entries((record.passive ?? record).windows ?? {}).map(([label, window]) => [
    window.counts ? label : `${label} (other model)`,
    bar(window.remaining_pct),
    resetCell(window, now),
    `${window.source}, ${span(window.age_seconds * 1000)} ago`,
  ]);
  const who = [
    record.kind ? `${name} (${record.kind})` : name,
    record.error ? "failed" : (record.state ?? ""),
  ];
  return (windows.length > 0 ? windows : [["no figures"]]).map((cells, at) => [
    ...(at === 0 ? who : ["", ""]),
    ...cells,
  ]);
}

/** One bar per window, for a person. */
export function tableOf({ agents }: Snapshot, now: number): string {
  const body = Object.entries(agents).flatMap(([name, record]) => rowsOf(name, record, now));
  const rows = [HEADINGS, ...body].map((row) => row.map((cell) => plain(cell).replace(/\s/g, " ")));

  const errors = Object.entries(agents).flatMap(([name, { error }]) =>
    error ? oneLine(`${name}: ${error.message}`) : [],
  );
  return [...aligned(rows), ...errors].join("\n");
}
