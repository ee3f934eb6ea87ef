import {
  type Crew,
  isAtRest,
  MEASURE_DEFAULTS,
  type Measured,
  type MeasureOptions,
  measureWorkers,
} from "../../crew/mod.ts";
import type { Worker } from "../../ledger/workers.ts";
import { rounded, type Window } from "../../quota/headroom.ts";
import type { Quota } from "../../quota/quota.ts";
import type { Fault, FaultRecord } from "../../util/fault.ts";
import { isoSeconds } from "../../util/text.ts";
import type { Team } from "../members.ts";
import { saveSnapshot } from "./snapshots.ts";

export interface WindowRecord {
  used_pct: number;
  remaining_pct: number;
  resets: string | null;
  resets_at: string | null;
  has_reset: boolean;
  counts: boolean;
  source: string;
  age_seconds: number;
}

interface Figures {
  windows: Record<string, WindowRecord> | null;
  credits: number | null;
  plan: string | null;
  headroom_pct: number | null;
  /** The source of the window with the least left, which is the one that sets the headroom. */
  source: string | null;
  age_seconds: number | null;
}

export interface AgentRecord extends Figures {
  kind: string | null;
  state: string | null;
  herdr_state: string | null;
  state_source: "herdr" | "probe" | null;
  pane_id?: string;
  skipped: boolean;
  account?: string;
  model?: string | null;
  /** The figures from logs and other passive sources, for a worker that was skipped or could not be asked. */
  passive?: Figures | null;
  error?: FaultRecord;
}

export interface Snapshot {
  schema_version: 1;
  measured_at: string;
  agents: Record<string, AgentRecord>;
  failed_agents: string[];
}

const NO_FIGURES: Figures = {
  windows: null,
  credits: null,
  plan: null,
  headroom_pct: null,
  source: null,
  age_seconds: null,
};

function windowRecord(window: Window, now: number): WindowRecord {
  return {
    used_pct: rounded(window.usedPct),
    remaining_pct: rounded(100 - window.usedPct),
    resets: window.resets,
    resets_at: window.resetsAt === null ? null : isoSeconds(window.resetsAt),
    has_reset: window.hasReset,
    counts: window.counts,
    source: window.source,
    age_seconds: Math.max(0, Math.floor((now - window.at) / 1000)),
  };
}

function figuresOf({ windows, tightest, pct }: Quota, now: number): Figures {
  const newestFirst = windows.toSorted((a, b) => b.at - a.at);
  const decisive = tightest && windowRecord(tightest, now);
  return {
    windows: Object.fromEntries(windows.map((window) => [window.label, windowRecord(window, now)])),
    credits: newestFirst.find(({ credits }) => credits != null)?.credits ?? null,
    plan: newestFirst.find(({ plan }) => plan)?.plan ?? null,
    headroom_pct: pct,
    source: decisive?.source ?? null,
    age_seconds: decisive?.age_seconds ?? null,
  };
}

function failedRecord(kind: string | null, fault: Fault | undefined): AgentRecord {
  return {
    kind,
    state: null,
    herdr_state: null,
    state_source: null,
    ...NO_FIGURES,
    skipped: false,
    error: fault?.toJSON(),
  };
}

export function recordOf({ worker, observed, skipped, quota, fault }: Measured, now: number): AgentRecord {
  if (!observed || !quota) return failedRecord(worker.kind, fault);
  const { agent_status: herdr_state, pane_id } = observed.pane;
  const state = skipped && isAtRest(observed.status) ? "working" : observed.status;
  const figures = figuresOf(quota, now);
  const passive = quota.windows.length > 0 ? figures : null;
  return {
    kind: worker.kind,
    state,
    herdr_state,
    state_source: state === herdr_state ? "herdr" : "probe",
    pane_id,
    ...(skipped || fault ? { ...NO_FIGURES, passive } : figures),
    skipped,
    account: quota.account,
    model: quota.model,
    error: fault?.toJSON(),
  };
}

interface TeamOptions extends Partial<MeasureOptions> {
  /** Members that could not be found, to be listed as failed. */
  missing?: Team["missing"];
  /** Workers that have left the team. Their measurements are deleted, so that no plan seats them. */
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
