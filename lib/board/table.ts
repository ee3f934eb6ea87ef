import { span } from "../util/span.ts";
import type { Entry, Report, State } from "./entry.ts";
import { fit, type Line, piece, type Tone, widthOf } from "./line.ts";

interface Column {
  title: string;
  cell(entry: Entry, now: number): Line;
  /** How narrow it may get. Without this it is never cut. */
  least?: number;
  /** Its width with nothing in it, so that the table stands still while its cells change. */
  reserved?: number;
  side?: "right";
}

const STATES: Record<State, [mark: string, ...Tone[]]> = {
  starting: ["◌", "dim"],
  working: ["●", "cyan"],
  idle: ["○", "green"],
  unknown: ["?", "dim"],
  blocked: ["▲", "yellow", "bold"],
  stalled: ["▲", "yellow", "bold"],
  out_of_quota: ["■", "magenta", "bold"],
  gone: ["×", "red"],
  failed: ["×", "red", "bold"],
  orphaned: ["×", "red", "bold"],
  ended: ["·", "dim"],
  released: ["·", "dim"],
  queued: ["○", "dim"],
  merged: ["✓", "green"],
};
const REPORTS: Record<Report["state"], Tone[]> = {
  partial: ["yellow"],
  ready: ["green"],
  unread: ["green", "bold"],
  read: [],
};
/** Rather than cut a text shorter than this, the columns move closer together. */
const LEGIBLE = 10;
const BAR_CELLS = 10;
/** Terminal widths from which there is room for longer titles, and for the agent and pane columns. */
const [WIDE, ROOMY] = [96, 130];

export function stateLabel(
  state: State,
  count = "",
  word: string = state === "out_of_quota" ? "no quota" : state,
): Line {
  const [mark, ...tones] = STATES[state];
  return [piece(`${mark} ${count}${word}`, ...tones)];
}

const cell = (text: string | null | undefined, ...tones: Tone[]): Line => [
  text ? piece(text, ...tones) : piece("-", "dim"),
];

function mailCell({ attention, queued }: Entry): Line {
  if (attention) return cell(queued > 0 ? `attention +${queued}` : "attention", "yellow", "bold");
  return cell(queued > 0 ? `${queued} queued` : null);
}

function headroomCell({ headroom }: Entry, cells: number): Line {
  if (headroom === undefined) return cell(null);
  const tone = headroom < 10 ? "red" : headroom < 30 ? "yellow" : "green";
  const filled = Math.ceil((headroom / 100) * cells);
  const figure = `${Math.floor(headroom)}%`.padStart(cells > 0 ? 5 : 0);
  return [piece("█".repeat(filled), tone), piece("░".repeat(cells - filled), "dim"), piece(figure, tone)];
}

function columnsOf(entries: Entry[], room: number): Column[] {
  const isRoomy = room >= ROOMY;
  const isMixed = entries.some(({ team }) => !team || team.dir !== entries[0]?.team?.dir);
  const hasTasks = entries.some(({ gated }) => gated);
  // With tasks on it, a narrow board gives their titles the room of the columns that say least.
  const isSparse = hasTasks && room < WIDE;
  const columns: (Column | false)[] = [
    { title: hasTasks ? "NAME" : "WORKER", cell: ({ name }) => cell(name, "bold"), least: 6 },
    isMixed && {
      title: "IN",
      cell: ({ team, gated, workflow }) =>
        cell(gated ? "task" : team && isRoomy ? `team ${team.name}` : workflow),
      least: 4,
    },
    isRoomy && { title: "AGENT", cell: ({ kind }) => cell(kind) },
    isRoomy && { title: "PANE", cell: ({ worker }) => cell(worker?.pane_id) },
    { title: "STATE", cell: ({ state, gated }) => stateLabel(state, "", gated?.stage), reserved: 9 },
    { title: "FOR", cell: ({ since }, now) => cell(since ? span(now - since) : null), side: "right" },
    { title: "TASK", cell: ({ task }) => cell(task), least: 4 },
    !isSparse && { title: "BRANCH", cell: ({ branch }) => cell(branch), least: 6 },
    !isSparse && {
      title: "REPORT",
      cell: ({ report }) => cell(report?.state, ...REPORTS[report?.state ?? "read"]),
    },
    { title: "MAIL", cell: mailCell, reserved: isRoomy ? 9 : 0 },
    {
      title: room >= WIDE ? "HEADROOM" : "LEFT",
      cell: (entry) => headroomCell(entry, isRoomy ? BAR_CELLS : 0),
      side: "right",
    },
  ];
  return columns.filter((column) => column !== false);
}

/** Takes columns off the widest text until the table fits, or no text can give more. */
function narrowed(columns: Column[], natural: number[], room: number, gap: number): number[] {
  const total = (widths: number[]): number => widths.reduce((sum, width) => sum + width + gap, -gap);
  const capped = (cap: number): number[] =>
    natural.map((width, at) => Math.min(width, Math.max(cap, columns[at]?.least ?? width)));
  let cap = Math.min(room, Math.max(...natural));
  while (cap > 0 && total(capped(cap)) > room) cap--;
  return capped(cap);
}

/** The heading, then a line for each entry. */
export function tableOf(entries: Entry[], room: number, now: number): Line[] {
  const columns = columnsOf(entries, room);
  const rows = [
    columns.map(({ title }) => [piece(title, "dim")]),
    ...entries.map((entry) => columns.map((column) => column.cell(entry, now))),
  ];
  const natural = columns.map(({ reserved = 0 }, at) =>
    Math.max(reserved, ...rows.map((row) => widthOf(row[at] ?? []))),
  );
  const spaced = narrowed(columns, natural, room, 2);
  const isTight = spaced.some((width, at) => width < Math.min(LEGIBLE, natural[at] ?? 0));
  const widths = isTight ? narrowed(columns, natural, room, 1) : spaced;
  const gap = piece(isTight ? " " : "  ");
  return rows.map((row) =>
    row.flatMap((line, at) => [...(at > 0 ? [gap] : []), ...fit(line, widths[at] ?? 0, columns[at]?.side)]),
  );
}
