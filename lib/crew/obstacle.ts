import { OUT_OF_VIEW } from "../agents/composer.ts";
import { excerpt } from "../agents/rows.ts";
import { Fault } from "../cli/fault.ts";
import { selfLine } from "../cli/shell.ts";
import { head, unspaced } from "../cli/text.ts";
import type { Sight } from "./look.ts";
import { isAtRest } from "./status.ts";

/** As much of a sight as a saved screen can give. */
type Seen = Pick<Sight, "profile" | "view" | "status"> & {
  worker: Pick<Sight["worker"], "name" | "kind">;
  pane: Pick<Sight["pane"], "pane_id">;
};

export interface Intent {
  /** The text to be sent. A composer that holds exactly this is no obstacle. */
  line?: string;
  /** The text may join a turn that is under way. */
  midTurn?: boolean;
  /** Go through `agent.prompt`, with no look at the composer. */
  unchecked?: boolean;
}

const LEAST_IN_VIEW = 24;

export function holdsLine({ view }: Seen, line: string | undefined): boolean {
  if (line === undefined || view.composer === null) return false;
  const [typed, ours] = [unspaced(view.composer), unspaced(line)];
  // In a small pane a long line pushes its own start out of view.
  const isEndOfOurs =
    typed.startsWith(OUT_OF_VIEW) && typed.length > LEAST_IN_VIEW && ours.endsWith(typed.slice(1));
  return typed === ours || isEndOfOurs;
}

export function isUnchecked({ profile, view }: Seen, intent: Intent): boolean {
  return Boolean(intent.unchecked) || (!profile.checked && view.composer === null);
}

export function blockedFault({ worker, pane, view }: Seen): Fault {
  return new Fault("agent_blocked", `${worker.name} shows a dialog, so nothing was sent`, {
    next: `Show the dialog to a person, who answers it in pane ${pane.pane_id}; then repeat the command`,
    details: { agent: worker.name, pane_id: pane.pane_id, dialog: view.dialog ?? excerpt(view.lines) },
  });
}

/** Why no key may go to this worker now, if there is a reason. */
export function obstacle(sight: Seen, intent: Intent): Fault | undefined {
  const { worker, pane, profile, view, status } = sight;
  const where = { agent: worker.name, pane_id: pane.pane_id };
  const unchecked = isUnchecked(sight, intent);
  if (status === "blocked") return blockedFault(sight);
  const mayJoinTurn = intent.midTurn && profile.midTurnKey && !unchecked;
  if (unchecked ? !isAtRest(status) : status === "working" && !mayJoinTurn) {
    return new Fault("agent_busy", `${worker.name} is ${status}, so nothing was sent`, {
      next: "Wait until it is idle, then repeat the command",
      details: where,
    });
  }
  if (view.composer === null && !unchecked) {
    return new Fault(
      "screen_unrecognised",
      `${worker.name} shows no ${worker.kind} composer, so nothing was sent`,
      {
        next: `Have a person bring pane ${pane.pane_id} back to its prompt. If it is there already, its screen has changed: see why with \`${selfLine("capture", pane.pane_id)}\`, then adjust "profiles" in config.json or pass --unchecked`,
        details: { ...where, screen: excerpt(view.lines) },
      },
    );
  }
  if (view.composer && (unchecked || !holdsLine(sight, intent.line))) {
    return new Fault(
      "composer_occupied",
      `${worker.name}'s composer holds unaccounted text, so nothing was sent`,
      {
        next: `Have its author send or delete the text in pane ${pane.pane_id}, then repeat the command`,
        details: { ...where, composer: head(view.composer.replaceAll(OUT_OF_VIEW, "…"), 400) },
      },
    );
  }
  return undefined;
}
