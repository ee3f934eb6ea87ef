import { annotate, factsOf } from "../agents/explain.ts";
import { readScreen } from "../agents/view.ts";
import { type Command, command } from "../cli/command.ts";
import { Fault } from "../cli/fault.ts";
import { writeWhole } from "../cli/files.ts";
import { readText } from "../cli/input.ts";
import { optional, positional, text } from "../cli/options.ts";
import { toJson } from "../cli/output.ts";
import { usageFault } from "../cli/parse.ts";
import { canonical } from "../cli/paths.ts";
import { redact } from "../cli/redact.ts";
import { loadSettings } from "../config/settings.ts";
import { socketPath } from "../herdr/caller.ts";
import { Herdr } from "../herdr/client.ts";
import type { HerdrStatus } from "../herdr/schemas.ts";
import { Ledger } from "../ledger/ledger.ts";
import { servingWorkers } from "../ledger/workers.ts";
import { obstacle } from "./obstacle.ts";
import { profileOf } from "./profile-of.ts";
import { statusOf } from "./status.ts";

interface Shot {
  capture: string;
  kind: string | undefined;
  pane_id: string;
  herdr: HerdrStatus;
}

async function shoot(target: string): Promise<Shot> {
  const herdr = new Herdr(socketPath());
  const { panes, agents } = await herdr.session();
  const known = [...agents, ...servingWorkers(new Ledger(), herdr.socket)].find(
    ({ name }) => name === target,
  );
  const pane = panes.find((each) => each.pane_id === target || each.terminal_id === known?.terminal_id);
  if (!pane) {
    throw new Fault("no_such_agent", `Herdr has no agent or pane "${target}"`, { next: "herdr agent list" });
  }
  const capture = await herdr.screen(pane);
  return { capture, kind: pane.agent ?? undefined, pane_id: pane.pane_id, herdr: pane.agent_status };
}

function load(path: string): Shot {
  const capture = readText(path, { what: "capture", code: "bad_capture" });
  return { capture, kind: undefined, pane_id: path, herdr: "unknown" };
}

export const CAPTURE_COMMAND: Command = command({
  name: "capture",
  summary: "Show what Drover makes of a worker's screen, and why. It sends no key",
  options: {
    target: positional(text("TARGET", "A worker's name, a pane id, or a saved .ansi file")),
    kind: optional(text("KIND", "Read it with this kind's profile (default: the kind that Herdr reports)")),
    save: optional(text("PATH", "Write PATH.ansi and PATH.json, which are a test once in fixtures/screens")),
    config: optional(text("FILE", "The config.json whose `profiles` apply")),
  },
  notes: "Credentials of known shapes are masked. Read a saved capture before you share it.",
  async run({ target, kind: givenKind, save, config }) {
    const shot = target.endsWith(".ansi") ? load(target) : await shoot(target);
    const kind = givenKind ?? shot.kind;
    if (!kind) throw usageFault("capture", `Nothing says which CLI drew "${target}": give --kind`);
    const capture = redact(shot.capture);
    const profile = profileOf(loadSettings(config), { kind, name: target });
    const view = readScreen(capture, profile.screen);
    const status = statusOf(shot.herdr, view);
    const refusal = obstacle({ worker: { name: target, kind }, pane: shot, profile, view, status }, {});
    const expected = { kind: profile.kind, shows: factsOf(view) };
    const saved = save ? [`${canonical(save)}.ansi`, `${canonical(save)}.json`] : undefined;
    for (const [at, path] of saved?.entries() ?? [])
      writeWhole(path, at === 0 ? capture : `${toJson(expected)}\n`);
    const verdict = { status, herdr_status: shot.herdr, takes_a_brief: !refusal, why_not: refusal?.message };
    const usage = profile.usage?.parse(view.lines);
    return {
      json: { ok: true, ...expected, ...verdict, usage, screen: annotate(capture, profile.screen), saved },
    };
  },
});
