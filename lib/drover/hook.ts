import { type Command, command } from "../cli/command.ts";
import { type Assignment, announceTrouble, follow, STALL_MS, type WorkerStatus } from "../crew/mod.ts";
import { socketPath } from "../herdr/caller.ts";
import { oneAtATime } from "../ledger/lock.ts";
import { servingWorkers } from "../ledger/workers.ts";
import { isDriven, openTasks, refreshNeeds } from "../teamlead/mod.ts";
import { assignmentOf, DRIVER_FLAGS, isSeated, openLedger, serverCrew } from "./context.ts";

/** At rest with a brief open. Only time shows whether it has stalled, and no event will say so. */
const isUndecided = ({ outcome, attempt }: WorkerStatus): boolean =>
  outcome === "resting" && attempt?.state === "open";

/** Looks at the workers that no command is watching. The look itself counts tokens and updates the sidebar. */
async function lookAround(socket: string): Promise<void> {
  const ledger = openLedger();
  const crew = serverCrew(ledger, socket);
  // Teams have a hook of their own.
  const select = (): Assignment[] =>
    servingWorkers(ledger, socket)
      .filter((worker) => worker.workflow !== "team" && !(worker.workflow === "teamlead" && isDriven(worker)))
      .map((worker) => assignmentOf(ledger, worker));
  let seen = "";
  const until = async (statuses: WorkerStatus[]): Promise<boolean> => {
    const leads = statuses.filter(({ worker }) => worker.workflow === "teamlead");
    const now = JSON.stringify(leads.map(({ attempt, outcome, dialog }) => [attempt?.id, outcome, dialog]));
    if (now !== seen) {
      seen = now;
      const tasks = openTasks(ledger).filter((task) => task.socket === socket && !isDriven(task));
      const unseated = leads.filter((status) => !isSeated(ledger, status));
      await Promise.all([
        refreshNeeds(DRIVER_FLAGS, tasks, statuses),
        ...unseated.map((status) => announceTrouble(crew, status)),
      ]);
    }
    return !statuses.some(isUndecided);
  };
  if (select().length > 0) await follow(crew, select, { timeoutMs: 2 * STALL_MS, until, delivers: false });
}

export const HOOK: Command = command({
  name: "on-event",
  summary: "The plugin's event hook: notify the person of new needs while no command is running",
  hidden: true,
  options: {},
  async run() {
    const socket = socketPath();
    await oneAtATime(`drover's hook on ${socket}`, () => lookAround(socket));
    return {};
  },
});
