import { type Delivery, deliveryByKey, USAGE_KEY } from "./deliveries.ts";
import type { Fields, Ledger } from "./ledger.ts";
import { dropQueued } from "./messages.ts";
import type { Worker, Workflow } from "./workers.ts";

export interface Attempt {
  id: number;
  worker_id: number;
  workflow: Workflow;
  task: string | null;
  role: string | null;
  branch: string | null;
  /** A digest of the brief. */
  content: string;
  /** The frozen brief, and the line that points the worker at it. */
  brief: string | null;
  line: string;
  report: string | null;
  seal: string | null;
  state: "open" | "completed" | "replaced" | "abandoned";
  cleared: number;
  /** 1 while its brief waits in the queue. No file can be its report until the brief has gone out. */
  held: number;
  /** Only a file modified after this is its report. */
  report_after: number;
  waited_ms: number;
  opened_at: number;
  started_at: number | null;
  closed_at: number | null;
  /** The step of its task, where its role alone does not say. */
  stage: string | null;
  /** From the CLI's journal. Null is unknown, and only some CLIs state a cost. */
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
  /** They are not counted again. */
  tokens_final: number;
  /** When `drover stop` last interrupted its turn. */
  interrupted_at: number | null;
}

export function latestAttempt(ledger: Ledger, worker: Worker): Attempt | undefined {
  return ledger.get("SELECT * FROM attempts WHERE worker_id = ? ORDER BY id DESC LIMIT 1", worker.id);
}

export function attemptById(ledger: Ledger, id: number | null): Attempt | undefined {
  return ledger.get("SELECT * FROM attempts WHERE id = ?", id);
}

export function attemptForReport(ledger: Ledger, report: string): Attempt | undefined {
  return ledger.get("SELECT * FROM attempts WHERE report = ? ORDER BY id DESC LIMIT 1", report);
}

/** A completed attempt proves that its brief arrived, even if its sender was killed before it saw that. */
export function closeAttempt(ledger: Ledger, attempt: Attempt | undefined, state: Attempt["state"]): void {
  if (attempt?.state !== "open") return;
  ledger.transaction(() => {
    const closed = ledger.updateIf("attempts", attempt, { state: "open" }, { state, closed_at: Date.now() });
    const delivery = closed && state === "completed" && deliveryOf(ledger, attempt);
    if (delivery) ledger.update("deliveries", delivery, { state: "confirmed" });
  });
}

/** A worker has one open attempt at most. */
export function openAttempt(ledger: Ledger, worker: Worker, fields: Fields<Attempt>): Attempt {
  return ledger.transaction(() => {
    closeAttempt(ledger, latestAttempt(ledger, worker), "replaced");
    const { task, role, branch } = fields;
    ledger.update("workers", worker, { task, role, branch });
    const { id: worker_id, workflow } = worker;
    return ledger.insert<Attempt>("attempts", {
      worker_id,
      workflow,
      state: "open",
      opened_at: Date.now(),
      ...fields,
    });
  });
}

const KEY_PREFIX = "attempt:";

export function keyOfAttempt(attempt: Attempt): string {
  return `${KEY_PREFIX}${attempt.id}`;
}

export const isBrief = ({ key }: Delivery): boolean => key.startsWith(KEY_PREFIX);

/** The worker's latest briefs that got their Enter, newest first. A later attempt may still be held. */
export function briefsSent(
  ledger: Ledger,
  worker: Worker,
  limit: number,
): { attempt: Attempt; delivery: Delivery }[] {
  const sql = `SELECT * FROM deliveries INDEXED BY deliveries_of_worker
    WHERE worker_id = ? AND key GLOB ? AND entered ORDER BY id DESC LIMIT ?`;
  const deliveries = ledger.all<Delivery>(sql, worker.id, `${KEY_PREFIX}*`, limit);
  // A brief is sent again only when it never arrived, so its last delivery is the one that counts.
  return [...Map.groupBy(deliveries, ({ key }) => key)].flatMap(([key, tries]) => {
    const attempt = attemptById(ledger, Number(key.slice(KEY_PREFIX.length)));
    return attempt ? { attempt, delivery: tries[0] as Delivery } : [];
  });
}

/** Whether a person has interrupted the attempt's turn, and nothing has been sent to its worker since. */
export function isInterrupted(ledger: Ledger, attempt: Attempt | undefined): boolean {
  const sql = "SELECT 1 FROM deliveries WHERE worker_id = ? AND at >= ? AND entered AND key != ?";
  return Boolean(
    attempt?.interrupted_at && !ledger.get(sql, attempt.worker_id, attempt.interrupted_at, USAGE_KEY),
  );
}

export function deliveryOf(ledger: Ledger, attempt: Attempt): Delivery | undefined {
  return deliveryByKey(ledger, { id: attempt.worker_id }, keyOfAttempt(attempt));
}

/** Takes a worker off its lead's books: drops its queue and abandons its open attempt. Its pane is left alone. */
export function release(ledger: Ledger, worker: Worker): void {
  ledger.transaction(() => {
    const now = Date.now();
    ledger.update("workers", worker, { retired_at: now });
    dropQueued(ledger, worker);
    ledger.run(
      "UPDATE attempts SET state = 'abandoned', closed_at = ? WHERE worker_id = ? AND state = 'open'",
      now,
      worker.id,
    );
  });
}

export function markStarted(ledger: Ledger, attempt: Attempt): void {
  ledger.updateIf("attempts", attempt, { started_at: null }, { started_at: Date.now() });
}
