import type { Entry } from "./entry.ts";
import { type Controls, type Question, selectedIn } from "./keys.ts";
import { clip, fit, type Line, piece, textOf, widthOf, wrap } from "./line.ts";
import { previewOf, rule } from "./preview.ts";
import { stateLabel, tableOf } from "./table.ts";

export interface Size {
  columns: number;
  rows: number;
}

/** All that a frame is drawn from. */
export interface Scene {
  heading: string[];
  /** Undefined until the first look is over. */
  entries: Entry[] | undefined;
  controls: Controls;
  /** The start of the selected worker's report. */
  reportText?: string;
  /** A line for each agent that could be adopted. */
  agents?: string[];
  /** Why the rows are out of date. */
  trouble?: string;
  /** The board takes texts for every workflow, and shows diffs. */
  isForAll?: boolean;
  now: number;
}

/** The hints at the bottom. The first list that fits is shown. */
const TEAM_KEYS = [
  ["j/k select", "Enter pane", "m message", "g acknowledge", "K kill", "o open", "p adopt", "q quit"],
  ["j/k select", "m message", "g acknowledge", "K kill", "o open", "p adopt", "q quit"],
  ["q quit", "m msg", "g ack", "K kill", "o open", "p adopt"],
];
const ALL_KEYS = [
  ["j/k select", "Enter pane", "m answer or message", "d diff", "o report", "q quit"],
  ["q quit", "Enter pane", "m answer", "d diff", "o report"],
];
const NOTICE_ROWS = 3;
/** The least share of the screen that the preview gets, however many workers there are. */
const PREVIEW_SHARE = 0.4;

function headerOf({ heading: [title = "", ...facts], entries = [] }: Scene, width: number): Line {
  const left = [piece(title, "bold"), piece(facts.map((fact) => ` · ${fact}`).join(""), "dim")];
  const states = [
    ...Map.groupBy(
      entries.filter(({ gated }) => !gated),
      ({ state }) => state,
    ),
  ].sort(([a], [b]) => a.localeCompare(b));
  const tally = states.flatMap(([state, { length }]) => [piece("  "), ...stateLabel(state, `${length} `)]);
  const room = width - widthOf(tally);
  return room < widthOf(left) ? left : [...fit(left, room), ...tally];
}

/** The table's heading and as many rows as fit, around the selected one. */
function windowOf(entries: Entry[], at: number, width: number, rows: number, now: number): Line[] {
  const [heading = [], ...lines] = tableOf(entries, width - 2, now);
  const isCut = lines.length > rows - 1;
  const shown = Math.max(1, rows - (isCut ? 2 : 1));
  const first = Math.max(0, Math.min(at - Math.floor(shown / 2), lines.length - shown));
  const marked = lines.map((line, index) =>
    index === at ? [piece(textOf(fit([piece("› "), ...line], width)), "inverse")] : [piece("  "), ...line],
  );
  const place = `  ${first + 1}-${first + shown} of ${lines.length}`;
  return [
    [piece("  "), ...heading],
    ...marked.slice(first, first + shown),
    ...(isCut ? [[piece(place, "dim")]] : []),
  ];
}

function agentsOf(agents: string[], width: number): Line[] {
  const lines = agents.length > 0 ? agents : ["None. Start an agent in a pane first"];
  return [rule([piece("Agents that serve nobody", "bold")], width), ...lines.map((line) => [piece(line)])];
}

function bodyOf(scene: Scene, width: number, rows: number): Line[] {
  const { entries, controls, agents, now } = scene;
  const entry = entries && selectedIn(entries, controls);
  const tableRows = Math.max(2, Math.ceil(rows * (1 - PREVIEW_SHARE)) - 1);
  const table = entry
    ? windowOf(entries, entries.indexOf(entry), width, tableRows, now)
    : [[piece(entries ? "No workers" : "Looking…", "dim")]];
  const isAdopting = controls.question?.asks === "pane" || controls.question?.asks === "name";
  if (isAdopting && agents) return [...table, [], ...agentsOf(agents, width)];
  const room = Math.max(0, rows - table.length - 1);
  return [...table, [], ...(entry ? previewOf(entry, scene.reportText, width, room) : [])];
}

function hints(keys: string[]): Line {
  return keys.flatMap((hint, at) => {
    const [key = "", ...words] = hint.split(" ");
    return [piece(at > 0 ? "  " : ""), piece(key, "bold"), piece(` ${words.join(" ")}`, "dim")];
  });
}

/** The label, then as much of the text's end as fits, then a cursor. */
function field(label: string, text: string, width: number): Line {
  const start = clip([piece(`${label}: `, "cyan", "bold")], Math.floor(width / 2));
  const room = width - widthOf(start) - 1;
  const typed = piece(text.slice(-8 * width).replace(/\r\n?|\n/g, "↵")).text;
  const shown = Bun.stringWidth(typed) > room ? `…${Bun.sliceAnsi(typed, Math.min(-1, 2 - room))}` : typed;
  return [...start, piece(shown), piece(" ", "inverse")];
}

function questionOf(question: Question, width: number): Line[] {
  if (question.asks === "kill") {
    const { name, worker } = question.entry;
    const effect = worker?.origin === "adopted" ? "Its pane stays open" : "Its pane closes; its files stay";
    return [[piece(`Kill ${name}? `, "red", "bold"), piece(effect)], hints(["y kill", "n keep it"])];
  }
  const label =
    question.asks === "message"
      ? (question.entry.prompt ?? `Message to ${question.entry.name}`)
      : question.asks === "pane"
        ? "Pane to adopt"
        : `Name for ${question.pane}`;
  const enter = { message: "send", pane: "next", name: "adopt" }[question.asks];
  return [field(label, question.text, width), hints([`Enter ${enter}`, "Esc cancel"])];
}

function footerOf({ controls: { question, notice }, trouble, isForAll }: Scene, width: number): Line[] {
  const said = [
    ...(trouble ? wrap(`Out of date: ${trouble}`, width, NOTICE_ROWS, "red", "bold") : []),
    ...(notice ? wrap(notice.text, width, NOTICE_ROWS, notice.isBad ? "red" : "green") : []),
  ];
  if (question) return [...said, ...questionOf(question, width)];
  const lists = isForAll ? ALL_KEYS : TEAM_KEYS;
  const keys = lists.find((each) => widthOf(hints(each)) <= width) ?? lists.at(-1) ?? [];
  return [...(said.length > 0 ? said : [[]]), hints(keys)];
}

/** A line for each row of the terminal. None reaches the last column, where terminals differ on wrapping. */
export function draw(scene: Scene, { columns, rows }: Size): Line[] {
  const width = Math.max(1, columns - 2);
  const footer = footerOf(scene, width).slice(-rows);
  const room = rows - footer.length;
  const top = [headerOf(scene, width), [], ...bodyOf(scene, width, room - 2)];
  const filled = Array.from({ length: room }, (_, at) => top[at] ?? []);
  return [...filled, ...footer].map((line) => clip([piece(" "), ...line], columns - 1));
}

/** What turns one frame into the next: only the rows that differ, written over and never cleared first. */
export function repaint(before: string[], after: string[]): string {
  const rows = after.map((row, at) => (row === before[at] ? "" : `\x1b[${at + 1}H${row}\x1b[K`)).join("");
  return rows && `\x1b[?2026h${rows}\x1b[?2026l`;
}
