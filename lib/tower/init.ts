import { profileOf } from "../agents/profile-of.ts";
import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { optional, text } from "../cli/options.ts";
import { type Crew, callerPane, previewLaunch, requireKind, requireLead, takeOver } from "../crew/mod.ts";
import { repositoryAt } from "../git/repository.ts";
import type { Pane, Session } from "../herdr/schemas.ts";
import { Fault } from "../util/fault.ts";
import { requireFolder } from "../util/paths.ts";
import { selfLine } from "../util/shell.ts";
import { CWD } from "../verbs/flags.ts";
import { currentRun, towersCrew } from "./run.ts";
import type { TowerRun } from "./tables.ts";

const LABEL = "orchestrator";

const tabLabelOf = ({ tabs }: Session, pane: Pane): string =>
  tabs.find(({ tab_id }) => tab_id === pane.tab_id)?.label ?? "";

/** The label for the tower's pane and tab, and their present labels, which clean-up restores. */
function labelsFor(session: Session, pane: Pane): Pick<TowerRun, "label" | "pane_label" | "tab_label"> {
  const isShared = session.panes.some(
    (other) =>
      other.pane_id !== pane.pane_id &&
      other.workspace_id === pane.workspace_id &&
      other.label?.endsWith(LABEL),
  );
  const label = isShared ? `${pane.pane_id.split(":").at(-1)}-${LABEL}` : LABEL;
  return { label, pane_label: pane.label ?? null, tab_label: tabLabelOf(session, pane) };
}

/** Restores the labels from before the run, except where a person has changed one since. */
export async function giveLabelsBack(crew: Crew, run: TowerRun): Promise<void> {
  const session = await crew.herdr.session();
  const pane = await callerPane(crew, session);
  if (!pane) return;
  if (pane.label === run.label) await crew.herdr.label("pane", pane.pane_id, run.pane_label ?? "");
  if (tabLabelOf(session, pane) === run.label) await crew.herdr.label("tab", pane.tab_id, run.tab_label);
}

function inherit(crew: Crew, from: string, labels: Partial<TowerRun>): void {
  const { ledger } = crew;
  ledger.transaction(() => {
    const [theirs, ours] = [currentRun({ ...crew, lead: from }), currentRun(crew)];
    if (ours && theirs && ours.id !== theirs.id) {
      throw new Fault("run_open", "This pane has a run of its own", { next: selfLine("cleanup") });
    }
    if (ours) return;
    if (!theirs)
      throw new Fault("no_run", `Pane ${from} has no run`, { next: "Give the id of the old tower's pane" });
    takeOver(crew, from);
    ledger.update("tower_runs", theirs, { ...labels, lead: crew.lead });
  });
}

function openRun(crew: Crew, fields: Partial<TowerRun>, cwd: string | undefined): TowerRun {
  const { ledger, herdr, lead } = crew;
  return ledger.transaction(() => {
    const earlier = currentRun(crew);
    if (earlier && !earlier.finished_at) {
      if (cwd && requireFolder(cwd) !== earlier.cwd) {
        throw new Fault("run_open", `This pane's run in "${earlier.cwd}" is not finished`, {
          next: `Finish it, or end it with: ${selfLine("cleanup")}`,
        });
      }
      ledger.update("tower_runs", earlier, { kind: fields.kind });
      return earlier;
    }
    if (earlier) ledger.update("tower_runs", earlier, { closed_at: Date.now() });
    const folder = requireFolder(cwd ?? ".");
    const { pane_label, tab_label } = earlier ?? fields;
    const place = { socket: herdr.socket, lead, cwd: folder, top: repositoryAt(folder)?.top ?? folder };
    return ledger.insert<TowerRun>("tower_runs", { ...fields, ...place, pane_label, tab_label });
  });
}

export const INIT: Command = command({
  name: "init",
  summary: "Open a run: label this pane and its tab orchestrator, and report the workers' kind",
  options: {
    kind: optional(text("KIND", "The workers' CLI, if the user named one other than the tower's")),
    cwd: CWD,
    "take-over": optional(text("PANE", "Go on with the run that this other pane led")),
  },
  notes: "Safe to repeat: an unfinished run is kept.",
  async run(values) {
    const crew = towersCrew();
    const [pane, session] = await Promise.all([requireLead(crew), crew.herdr.session()]);
    const labels = labelsFor(session, pane);
    if (values["take-over"]) inherit(crew, values["take-over"], labels);
    const earlier = currentRun(crew);
    const wanted = values.kind ?? (earlier?.finished_at ? undefined : earlier?.kind) ?? pane.agent;
    if (!wanted) {
      throw new Fault("no_host_agent", `Herdr sees no agent in pane ${pane.pane_id}`, {
        next: `Ask the user which CLI the workers should be, then: ${selfLine("init", "--kind")} <kind>`,
      });
    }
    const kind = await requireKind(crew, wanted, {});
    const run = openRun(crew, { ...labels, kind }, values.cwd);
    await Promise.all([
      crew.herdr.label("pane", pane.pane_id, run.label),
      crew.herdr.label("tab", pane.tab_id, run.label),
    ]);
    return answer({
      ok: true,
      run: run.id,
      resumed: run.id === earlier?.id,
      host_kind: pane.agent ?? null,
      kind,
      label: run.label,
      cwd: run.cwd,
      posture: previewLaunch(profileOf(crew.settings, { kind }), run.cwd, { writable: [] }).posture,
    });
  },
});
