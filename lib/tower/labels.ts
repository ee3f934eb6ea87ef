import { type Crew, callerPane } from "../crew/mod.ts";
import type { Pane, Session } from "../herdr/schemas.ts";
import type { TowerRun } from "./tables.ts";

const LABEL = "orchestrator";

const tabLabelOf = ({ tabs }: Session, pane: Pane): string =>
  tabs.find(({ tab_id }) => tab_id === pane.tab_id)?.label ?? "";

/** The label to take, and those to give back. */
export function labelsFor(
  session: Session,
  pane: Pane,
): Pick<TowerRun, "label" | "pane_label" | "tab_label"> {
  const isShared = session.panes.some(
    (other) =>
      other.pane_id !== pane.pane_id &&
      other.workspace_id === pane.workspace_id &&
      other.label?.endsWith(LABEL),
  );
  const label = isShared ? `${pane.pane_id.split(":").at(-1)}-${LABEL}` : LABEL;
  return { label, pane_label: pane.label ?? null, tab_label: tabLabelOf(session, pane) };
}

/** A label that a person has changed since is theirs. */
export async function giveLabelsBack(crew: Crew, run: TowerRun): Promise<void> {
  const session = await crew.herdr.session();
  const pane = await callerPane(crew, session);
  if (!pane) return;
  if (pane.label === run.label) await crew.herdr.label("pane", pane.pane_id, run.pane_label ?? "");
  if (tabLabelOf(session, pane) === run.label) await crew.herdr.label("tab", pane.tab_id, run.tab_label);
}
