import { type Crew, MEASURE_DEFAULTS, type MeasureOptions, measureWorkers } from "../../crew/mod.ts";
import type { Worker } from "../../ledger/workers.ts";
import { isoSeconds } from "../../util/text.ts";
import type { Team } from "../members.ts";
import { type AgentRecord, failedRecord, recordOf, type Snapshot } from "./record.ts";
import { saveSnapshot } from "./snapshots.ts";

interface TeamOptions extends Partial<MeasureOptions> {
  /** Members that could not be found, to be listed as failed. */
  missing?: Team["missing"];
  /** Workers that have left the team, and so the plans. */
  former?: Worker[];
  measuredAt?: string;
}

/** Measures these workers at once and stores the snapshot. A worker's failure is a record, never an error. */
export async function measureTeam(
  crew: Crew,
  workers: Worker[],
  options: TeamOptions = {},
): Promise<Snapshot> {
  const { missing = [], former = [], measuredAt, ...rest } = options;
  const began = Date.now();
  const measured = await measureWorkers(crew, workers, { ...MEASURE_DEFAULTS, ...rest });
  const kindOf = (name: string): string | null =>
    crew.settings.agents.find((each) => each.name === name)?.kind ?? null;
  const records = [
    ...measured.map((each): [string, AgentRecord] => [each.worker.name, recordOf(each, Date.now())]),
    ...missing.map(({ name, fault }): [string, AgentRecord] => [name, failedRecord(kindOf(name), fault)]),
  ];
  const snapshot: Snapshot = {
    schema_version: 1,
    measured_at: measuredAt ?? isoSeconds(began),
    agents: Object.fromEntries(records),
    failed_agents: records.flatMap(([name, { error }]) => (error ? name : [])),
  };
  saveSnapshot(crew, snapshot, [...workers, ...former], began);
  return snapshot;
}
