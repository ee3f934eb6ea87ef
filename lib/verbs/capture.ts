import { existsSync, readFileSync } from "node:fs";
import * as v from "valibot";
import { annotate, factsOf } from "../agents/explain.ts";
import type { JournalReading } from "../agents/journal/reader.ts";
import { hasBackgroundWork } from "../agents/journal/turn.ts";
import type { Profile } from "../agents/profile.ts";
import { profileOf } from "../agents/profile-of.ts";
import { readScreen } from "../agents/view.ts";
import { type Command, command } from "../cli/command.ts";
import { optional, positional, text } from "../cli/options.ts";
import { usageFault } from "../cli/parse.ts";
import { loadSettings } from "../config/settings.ts";
import { correctedStatus, obstacle, onlyShell, readJournal } from "../crew/mod.ts";
import { socketPath } from "../herdr/caller.ts";
import { Herdr } from "../herdr/client.ts";
import type { HerdrStatus } from "../herdr/schemas.ts";
import { Ledger } from "../ledger/ledger.ts";
import { servingWorkers } from "../ledger/workers.ts";
import { Fault } from "../util/fault.ts";
import { writeWhole } from "../util/files.ts";
import { readJson, readText, type Source } from "../util/input.ts";
import { toJson } from "../util/output.ts";
import { canonical } from "../util/paths.ts";
import { redact } from "../util/redact.ts";
import { plain } from "../util/text.ts";

const STYLES = /\x1b\[[\d;:]*m/g;
const SOURCE: Source = { what: "capture", code: "bad_capture" };

/**
 * Masks credentials. Rows are checked without their colours, which may split a token. A masked row's styles are
 * kept for later rows.
 */
export function masked(capture: string): string {
  const rows = capture.split(/\r?\n/).map((row) => {
    const shown = plain(row);
    const safe = redact(shown);
    return safe === shown ? row : `${safe}${row.match(STYLES)?.join("") ?? ""}`;
  });
  return rows.join("\n");
}

function filesOf(path: string): { ansi: string; json: string } {
  const stem = canonical(path).replace(/\.(?:ansi|json)$/, "");
  return { ansi: `${stem}.ansi`, json: `${stem}.json` };
}

export const readCapture = (path: string): string => readText(path, SOURCE);

export function savedKind(path: string): string | undefined {
  const { json } = filesOf(path);
  return existsSync(json) ? readJson(json, v.object({ kind: v.string() }), SOURCE).kind : undefined;
}

/** Never overwrites a different file: the facts may have been corrected by hand, or `PATH.json` may be unrelated. */
export function saveCapture(path: string, capture: string, facts: object): string[] {
  const { ansi, json } = filesOf(path);
  const files = Object.entries({ [ansi]: capture, [json]: `${toJson(facts)}\n` });
  const taken = files.find(([file, content]) => existsSync(file) && readFileSync(file, "utf8") !== content);
  if (taken) {
    throw new Fault("path_occupied", `"${taken[0]}" exists, so nothing was saved`, {
      next: "Give --save another path, or remove that file",
    });
  }
  for (const [file, content] of files) writeWhole(file, content);
  return [ansi, json];
}

interface Shot {
  capture: string;
  name: string;
  kind: string | undefined;
  pane_id: string;
  herdr: HerdrStatus;
  /** The shell has the keyboard, whatever a dead agent has left on screen. */
  isShell?: boolean;
  /** What the journal says of the last prompt, read with this profile. Only a worker of Drover's has one. */
  journal?(profile: Profile): Promise<JournalReading>;
}

async function shoot(target: string): Promise<Shot> {
  const herdr = new Herdr(socketPath());
  const { panes, agents } = await herdr.session();
  const ledger = new Ledger();
  const workers = servingWorkers(ledger, herdr.socket);
  const named = [...agents, ...workers].filter(({ name }) => name);
  const terminal = named.find(({ name }) => name === target)?.terminal_id;
  const pane = panes.find(({ pane_id, terminal_id }) => pane_id === target || terminal_id === terminal);
  if (!pane) {
    const names = [...new Set(named.map(({ name }) => name))].join(", ");
    throw new Fault("no_such_agent", `Herdr has no agent or pane "${target}"`, {
      next: `Give a pane's id, a saved .ansi file, or an agent's name${names && `: ${names}`}`,
    });
  }
  const isThere = ({ terminal_id }: { terminal_id: string }): boolean => terminal_id === pane.terminal_id;
  const [capture, processes] = await Promise.all([herdr.screen(pane), herdr.processes(pane.pane_id)]);
  const worker = workers.find(isThere);
  return {
    capture,
    name: named.find(isThere)?.name ?? target,
    kind: pane.agent ?? worker?.kind,
    pane_id: pane.pane_id,
    herdr: pane.agent_status,
    isShell: onlyShell(processes),
    journal: worker && ((profile) => readJournal({ herdr, ledger }, { worker, profile })),
  };
}

function load(path: string, kind: string | undefined): Shot {
  const capture = readCapture(path);
  return { capture, name: path, kind: kind ?? savedKind(path), pane_id: path, herdr: "unknown" };
}

function describeJournal(reading: JournalReading): object {
  if (!reading.turn) return { used: false, why: `Only the screen is read, because ${reading.problem}` };
  const { state, failure, limit, tokens } = reading.turn;
  const error = failure?.message ?? limit?.banner;
  return {
    used: true,
    path: reading.path,
    state,
    background: hasBackgroundWork(reading.turn),
    error: error && redact(error),
    tokens,
  };
}

export const CAPTURE_COMMAND: Command = command({
  name: "capture",
  summary: "Show what Drover makes of a worker's screen, and why. It sends no key",
  options: {
    target: positional(text("TARGET", "A worker's name, a pane id, or a saved .ansi file")),
    kind: optional(text("KIND", "Read it with this kind's profile (default: the kind that drew it)")),
    save: optional(text("PATH", "Write PATH.ansi and PATH.json, which are a test once in fixtures/screens")),
    config: optional(text("FILE", "The config.json whose `profiles` apply")),
  },
  notes: "Credentials of known shapes are masked. Read a saved capture before you share it.",
  async run({ target, kind: givenKind, save, config }) {
    const shot = target.endsWith(".ansi") ? load(target, givenKind) : await shoot(target);
    const { name } = shot;
    const kind = givenKind ?? shot.kind;
    if (!kind) throw usageFault("capture", `Nothing says which CLI drew "${target}": give --kind`);
    const capture = masked(shot.capture);
    const profile = profileOf(loadSettings(config), { kind, name });
    const view = readScreen(capture, profile.screen);
    const status = shot.isShell ? "unknown" : correctedStatus(shot.herdr, view);
    const why_not = shot.isShell
      ? `No agent is running in pane ${shot.pane_id}: its shell has the keyboard`
      : obstacle({ worker: { name, kind }, pane: shot, profile, view, status }, {})?.message;
    const expected = { kind: profile.kind, shows: factsOf(view) };
    const saved = save ? saveCapture(save, capture, expected) : undefined;
    const verdict = { status, herdr_status: shot.herdr, takes_a_brief: !why_not, why_not };
    const usage = profile.usage?.parse(view.lines);
    const journal = describeJournal(
      (await shot.journal?.(profile)) ?? { problem: "this is no worker of Drover's" },
    );
    return {
      json: {
        ok: true,
        ...expected,
        ...verdict,
        journal,
        usage,
        screen: annotate(capture, profile.screen),
        saved,
      },
    };
  },
});
