import { basename } from "node:path";
import { type Crew, drainQueue, leadAsRecipient, markSeenAfterPrinting, unreadMail } from "../crew/mod.ts";
import type { Pane } from "../herdr/schemas.ts";
import { inDoubtFor, type Message, queuedFor } from "../ledger/messages.ts";
import type { Worker } from "../ledger/workers.ts";
import { Fault } from "../util/fault.ts";
import { logEvent } from "./folders.ts";
import { godOf, isGodPane, type Team } from "./team.ts";

const MAX_PRINTED = 20;

export interface Mail {
  from: string;
  text: string;
}

/** Updates the god's row with the CLI that now runs in its pane, and gives it. Undefined when that pane is gone. */
export async function reachGod(team: Team): Promise<Worker | undefined> {
  const { crew, run } = team;
  const { pane_id, terminal_id } = godOf(team);
  const pane = await crew.herdr.findPane(pane_id);
  if (pane?.terminal_id !== terminal_id) return undefined;
  godRecord(crew, run.dir, pane);
  return godOf(team);
}

export async function drainGod(team: Team, budgetMs?: number): Promise<void> {
  const { crew } = team;
  if (isGodPane(team, crew.caller) || queuedFor(crew.ledger, godOf(team), 1).length === 0) return;
  const god = await reachGod(team);
  if (god) await drainQueue(crew, god, { budgetMs });
}

/** How many messages the god's next `wait` or `inbox` has to print. */
export function mailCount(team: Team): number {
  const [{ ledger }, god] = [team.crew, godOf(team)];
  return [...inDoubtFor(ledger, god), ...queuedFor(ledger, god)].filter(({ sender }) => sender).length;
}

/** The god's waiting messages, when it is the god that asks. Printing them is their delivery. */
export async function takeMail(team: Team): Promise<{ mail: Mail[]; more: number }> {
  const { crew } = team;
  if (!isGodPane(team, crew.caller)) return { mail: [], more: 0 };
  const waiting = (await unreadMail(crew, godOf(team))).filter(({ sender }) => sender);
  const taken = waiting.slice(0, MAX_PRINTED);
  markSeenAfterPrinting(crew, taken);
  const textOf = ({ id, line }: Message): string =>
    crew.ledger.get<{ text: string }>("SELECT text FROM team_texts WHERE message_id = ?", id)?.text ?? line;
  const mail = taken.map((message) => ({ from: message.sender ?? "", text: textOf(message) }));
  return { mail, more: waiting.length - taken.length };
}

/** Makes this pane the god of the run, with the messages that wait for the old one. */
export async function becomeGod(team: Team, pane: string): Promise<void> {
  const { crew, run } = team;
  const { ledger } = crew;
  const found = await findGod(crew, pane);
  ledger.transaction(() => {
    const god_id = godRecord(crew, run.dir, found);
    for (const { id } of [...inDoubtFor(ledger, godOf(team)), ...queuedFor(ledger, godOf(team))])
      ledger.run("UPDATE OR IGNORE messages SET worker_id = ? WHERE id = ?", god_id, id);
    ledger.run(
      "UPDATE workers SET lead = ? WHERE id IN (SELECT worker_id FROM team_members WHERE run_id = ?)",
      pane,
      run.id,
    );
    ledger.update("team_runs", run, { god_id, god_pane: pane });
  });
  crew.lead = pane;
  logEvent(run, "taken_over", { pane });
}

/** Each run has a mailbox of its own, even where one pane is the god of several. */
export function godRecord(crew: Crew, dir: string, pane: Pane): number {
  return leadAsRecipient(crew, pane, `the god of ${basename(dir)}`).id;
}

/** `target` is a pane's id or an agent's name. */
export async function findGod(crew: Crew, target: string): Promise<Pane> {
  const { panes, agents } = await crew.herdr.session();
  const id = agents.find(({ name }) => name === target)?.pane_id ?? target;
  const pane =
    panes.find(({ pane_id }) => pane_id === id) ??
    (id === crew.caller ? await crew.herdr.findPane(id) : undefined);
  if (pane) return pane;
  throw new Fault("no_god", `Herdr has no pane or agent "${target}" to be the god`, {
    next: 'Set god.target to "self", a pane id or the name of a running agent',
  });
}
