import type { Entry, Report } from "./entry.ts";
import type { BoardAction } from "./feed.ts";

export interface Key {
  /** As `node:readline` names it, with `ctrl-` in front where that was held. */
  name: string;
  /** The characters that it stands for, if any. */
  text: string;
}

/** The question on the bottom line. It holds its worker, so the target stays the same if the rows move meanwhile. */
export type Question =
  | { asks: "kill"; entry: Entry }
  | { asks: "message"; entry: Entry; text: string }
  | { asks: "pane"; entry: Entry | undefined; text: string }
  | { asks: "name"; entry: Entry | undefined; pane: string; text: string };

interface Notice {
  text: string;
  isBad?: boolean;
}

export interface Controls {
  /** The selected row's key. */
  selected?: string;
  question?: Question;
  notice?: Notice;
  isPasting?: boolean;
}

export type Effect =
  | BoardAction
  | { verb: "open"; report: Report }
  | { verb: "focus"; pane: string }
  | { verb: "diff"; entry: Entry }
  | { verb: "quit" | "redraw" | "list-agents" };

export interface Step {
  controls: Controls;
  effect?: Effect;
}

type Reaction = Pick<Controls, "selected" | "question" | "notice"> & { effect?: Effect };

const PAGE = 10;
const MOVES = new Map(
  Object.entries({ j: 1, down: 1, k: -1, up: -1, pagedown: PAGE, pageup: -PAGE, end: 1e9, home: -1e9 }),
);

export function selectedIn(entries: Entry[], { selected }: Controls): Entry | undefined {
  return entries.find(({ key }) => key === selected) ?? entries[0];
}

const refusal = (text: string): Reaction => ({ notice: { text, isBad: true } });

function command(letter: string, entry: Entry): Reaction {
  const { name, workflow, state, attention } = entry;
  if (letter === "m" && entry.prompt) return { question: { asks: "message", entry, text: "" } };
  if (entry.gated) return refusal(`${name} is a task, and that key is for a team's worker`);
  if (!entry.team) return refusal(`${name} serves the ${workflow} workflow: use that workflow's commands`);
  if (state === "ended" || state === "released") return refusal(`${name} has left the team`);
  if (letter === "K") return { question: { asks: "kill", entry } };
  if (letter === "m") return { question: { asks: "message", entry, text: "" } };
  return attention
    ? { effect: { verb: "acknowledge", entry } }
    : refusal(`${name} has not asked for attention`);
}

function browse(word: string, entries: Entry[], entry: Entry | undefined): Reaction {
  if (word === "q" || word === "escape") return { effect: { verb: "quit" } };
  if (word === "r" || word === "ctrl-l") return { effect: { verb: "redraw" } };
  if (word === "p") return { question: { asks: "pane", entry, text: "" }, effect: { verb: "list-agents" } };
  if (!entry) return {};
  const move = MOVES.get(word);
  if (move) {
    const at = Math.max(0, Math.min(entries.length - 1, entries.indexOf(entry) + move));
    return { selected: entries[at]?.key };
  }
  if (word === "return" || word === "enter") {
    const pane = entry.gated ? entry.gated.pane : entry.screen !== undefined && entry.worker?.pane_id;
    return pane ? { effect: { verb: "focus", pane } } : refusal(`${entry.name} has no running worker`);
  }
  if (word === "d") return { effect: { verb: "diff", entry } };
  if (word === "o")
    return entry.report
      ? { effect: { verb: "open", report: entry.report } }
      : refusal(`${entry.name} has no report`);
  return ["m", "g", "K"].includes(word) ? command(word, entry) : {};
}

function edited(text: string, key: Key): string {
  if (key.name === "ctrl-u") return "";
  if (key.name === "ctrl-w") return text.trimEnd().replace(/(?<!\S)\S+$/, "");
  if (key.name !== "backspace") return text + key.text;
  return text.slice(0, new Intl.Segmenter().segment(text).containing(text.length - 1)?.index);
}

function submit(question: Exclude<Question, { asks: "kill" }>): Reaction {
  const text = question.text.trim();
  if (!text) return { question };
  if (question.asks === "message")
    return { effect: { verb: "message", entry: question.entry, text: question.text } };
  const { entry } = question;
  if (question.asks === "pane") return { question: { asks: "name", entry, pane: text, text: "" } };
  return { effect: { verb: "adopt", entry, pane: question.pane, name: text } };
}

function answer(question: Question, key: Key): Reaction {
  if (question.asks === "kill") {
    const { entry } = question;
    return /^y$/i.test(key.text)
      ? { effect: { verb: "kill", entry } }
      : { notice: { text: `${entry.name} stays` } };
  }
  if (key.name === "escape" || key.name === "ctrl-c") return {};
  if (key.name === "return" || key.name === "enter") return submit(question);
  return { question: { ...question, text: edited(question.text, key) } };
}

/** Pasted text is never a command: it goes into the line being typed, or nowhere. */
function paste(controls: Controls, key: Key): Controls {
  const { question } = controls;
  if (key.name === "paste-end") return { ...controls, isPasting: false };
  if (!question || question.asks === "kill") return controls;
  const text =
    question.text +
    (new Map([
      ["return", "\r"],
      ["enter", "\n"],
      ["tab", "\t"],
    ]).get(key.name) ?? key.text);
  return { ...controls, question: { ...question, text } };
}

/** What one key does. */
export function press(controls: Controls, key: Key, entries: Entry[]): Step {
  if (controls.isPasting) return { controls: paste(controls, key) };
  if (key.name === "paste-start") return { controls: { ...controls, isPasting: true } };
  const entry = selectedIn(entries, controls);
  const word = key.name === "ctrl-c" ? "q" : key.text || key.name;
  const { effect, ...changed } = controls.question
    ? answer(controls.question, key)
    : browse(word, entries, entry);
  return { controls: { selected: entry?.key, ...changed }, effect };
}

/** After an action has failed, puts its text back in the input line, unless another question is open by now. */
export function afterFailure(controls: Controls, order: BoardAction, text: string): Controls {
  const again: Question | undefined =
    order.verb === "message" ? { asks: "message", entry: order.entry, text: order.text } : undefined;
  return { ...controls, question: controls.question ?? again, notice: { text, isBad: true } };
}
