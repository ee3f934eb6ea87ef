import { profileOf } from "../../agents/profile-of.ts";
import type { Direction, Shell } from "../../herdr/client.ts";
import { refusalOf } from "../../herdr/request.ts";
import type { Pane, Session } from "../../herdr/schemas.ts";
import { withLock } from "../../ledger/lock.ts";
import { servingWorkers, type Worker, workerById } from "../../ledger/workers.ts";
import { canonical } from "../../util/paths.ts";
import { until } from "../../util/until.ts";
import { type Crew, ownWorkers } from "../crew.ts";
import { paneOf, requireLeadPane } from "../observe/panes.ts";
import { chooseSplit, nextTabLabel } from "./tiling.ts";

/** A workspace of its own, with this label; or a tab in the lead's workspace that a group shares. */
export type Place = { workspace: string } | { tab: string; direction?: Direction };

/** Stored before Herdr is asked for a pane, so that a later command can find that pane if this one is killed. */
interface Request {
  before: string[];
  /** The id of the tab that the pane goes in, or the label of the tab or workspace that is created for it. */
  within: string;
  cwd: string;
  at: number;
}

/** Herdr may still act on a request whose sender has died. */
const LATE_PANE_MS = 500;
const MAX_TRIES = 4;

/** Finds the pane that Herdr opened for this worker, if the launch was killed before it could record the pane. */
export async function findUnrecorded(crew: Crew, worker: Worker): Promise<Pane | undefined> {
  if (!worker.placing) return undefined;
  const { before, within, cwd, at }: Request = JSON.parse(worker.placing);
  return await until(at + LATE_PANE_MS - Date.now(), async () => {
    const { panes, tabs, workspaces } = await crew.herdr.session();
    const known = [
      ...before,
      ...servingWorkers(crew.ledger, worker.socket).map(({ terminal_id }) => terminal_id),
    ];
    return panes.find((pane) => {
      const tab = tabs.find(({ tab_id }) => tab_id === pane.tab_id);
      const workspace = workspaces.find(({ workspace_id }) => workspace_id === pane.workspace_id);
      const isThere =
        [pane.tab_id, tab?.label, workspace?.label].includes(within) && canonical(pane.cwd ?? "/") === cwd;
      return isThere && !pane.agent && !known.includes(pane.terminal_id);
    });
  });
}

async function choose(
  crew: Crew,
  session: Session,
  worker: Worker,
  place: Place,
): Promise<[string, (shell: Shell) => Promise<Pane>]> {
  const { herdr, settings } = crew;
  if ("workspace" in place) return [place.workspace, (shell) => herdr.openWorkspace(place.workspace, shell)];
  const lead = session.panes.find(({ pane_id }) => pane_id === crew.lead) ?? (await requireLeadPane(crew));
  const tiles = ownWorkers(crew).flatMap((other) => {
    const pane = other.tab_group === place.tab ? paneOf(session, other) : undefined;
    const isInOurTab = pane?.tab_id === other.tab_id && pane.workspace_id === lead.workspace_id;
    return isInOurTab && pane.tab_id !== lead.tab_id
      ? { ...pane, minColumns: profileOf(settings, other).minColumns }
      : [];
  });
  const split = chooseSplit(session.layouts, tiles, {
    ...place,
    minColumns: profileOf(settings, worker).minColumns,
  });
  if (split) return [split.tab_id, (shell) => herdr.split(split.pane_id, split.direction, shell)];
  const ourTabs = session.tabs.filter(({ tab_id }) => tiles.some((tile) => tile.tab_id === tab_id));
  const label = nextTabLabel(
    place.tab,
    ourTabs.map((tab) => tab.label),
  );
  return [label, (shell) => herdr.openTab(lead.workspace_id, label, shell)];
}

async function open(
  crew: Crew,
  worker: Worker,
  place: Place,
  shell: Shell,
  tries = MAX_TRIES,
): Promise<Pane> {
  const session = await crew.herdr.session();
  const [within, create] = await choose(crew, session, worker, place);
  const request: Request = {
    before: session.panes.map((pane) => pane.terminal_id),
    within,
    cwd: shell.cwd,
    at: Date.now(),
  };
  crew.ledger.update("workers", worker, { placing: JSON.stringify(request) });
  return await create(shell).catch((error) => {
    // A person or another command has just closed the pane that was to be split.
    if (refusalOf(error) !== "pane_not_found" || tries === 1) throw error;
    return open(crew, worker, place, shell, tries - 1);
  });
}

/** Gives a reserved worker a pane, without taking the focus. `shell.cwd` is canonical. */
export function placeWorker(crew: Crew, worker: Worker, place: Place, shell: Shell): Promise<void> {
  // Launches into a shared tab take turns, since each split changes the room for the next. Others need not wait.
  const layout = "tab" in place ? `the layout of ${crew.lead}` : `the pane of ${worker.name}`;
  return withLock(`${layout} on ${worker.socket}`, async () => {
    Object.assign(worker, workerById(crew.ledger, worker.id));
    if (worker.stage !== "placing") return;
    const { pane_id, terminal_id, tab_id } =
      (await findUnrecorded(crew, worker)) ?? (await open(crew, worker, place, shell));
    const tab_group = "tab" in place ? place.tab : null;
    crew.ledger.update("workers", worker, {
      pane_id,
      terminal_id,
      tab_id,
      tab_group,
      stage: "placed",
      placing: null,
    });
  });
}
