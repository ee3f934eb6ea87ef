import type { Command } from "../../cli/command.ts";
import { observe, ownWorkers, retire, unfinishedAttempt, whyMayWrite } from "../../crew/mod.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught, Fault } from "../../util/fault.ts";
import { type DriverContext, ownTasks, refuseWorkersPane, withSeating } from "../driver/context.ts";
import { heldSeats, seatsOf } from "../driver/tables.ts";
import { driverCommand } from "../driver/verb.ts";
import { LEAD_OPTIONS } from "../lead.ts";

async function whyNeeded({ crew }: DriverContext, worker: Worker): Promise<string | undefined> {
  const { ledger } = crew;
  if (heldSeats(ledger).has(worker.id) || unfinishedAttempt(ledger, worker)) return "it holds a seat";
  const written = ownTasks(crew).find((task) =>
    seatsOf(ledger, task).some(({ role, worker_id }) => role === "developer" && worker_id === worker.id),
  );
  if (written) return `fixes to the open task ${written.name} return to it`;
  const observed = await observe(crew, worker);
  return observed && !observed.shell ? whyMayWrite(observed) : undefined;
}

/** Closes the lead's hired workers that no task needs. */
export function dismiss(
  driver: DriverContext,
): Promise<{ dismissed: string[]; kept: { agent: string; why: string }[] }> {
  return withSeating(driver, async () => {
    const hired = ownWorkers(driver.crew).filter(({ origin }) => origin === "owned");
    const outcomes = await Promise.all(
      hired.map(async (worker) => {
        const why = await caught(
          async () => (await whyNeeded(driver, worker)) ?? void (await retire(driver.crew, worker)),
        );
        return { agent: worker.name, why: why instanceof Fault ? why.message : why };
      }),
    );
    return {
      dismissed: outcomes.flatMap(({ agent, why }) => (why ? [] : agent)),
      kept: outcomes.flatMap(({ agent, why }) => (why ? { agent, why } : [])),
    };
  });
}

export const DISMISS: Command = driverCommand(
  "dismiss",
  "Close the panes of hired workers that are free; adopted agents stay",
  LEAD_OPTIONS,
  async (driver) => {
    await refuseWorkersPane(driver);
    return { json: { state: "dismissed", ...(await dismiss(driver)), next: "Nothing" } };
  },
);
