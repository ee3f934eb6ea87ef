import type { ErrorCode } from "./error-codes.ts";

/** What went wrong, broadly. Each executable maps these to the exit codes of its contract. */
export type FaultKind = "usage" | "precondition" | "invalid" | "tool";

export interface FaultOptions {
  kind?: FaultKind;
  /** The command or step that gets past the fault. */
  next?: string;
  details?: Record<string, unknown>;
  cause?: unknown;
}

/** An error with a stable code, written for the model that reads it. */
export class Fault extends Error {
  readonly code: ErrorCode;
  readonly kind: FaultKind;
  readonly next: string | undefined;
  readonly details: Record<string, unknown>;

  constructor(code: ErrorCode, message: string, options: FaultOptions = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.kind = options.kind ?? "precondition";
    this.next = options.next;
    this.details = options.details ?? {};
  }

  toJSON(): FaultRecord {
    return { code: this.code, message: this.message, next: this.next, ...this.details };
  }
}

export interface FaultRecord {
  code: ErrorCode;
  message: string;
  next?: string;
}

export const isOneOf = (code: ErrorCode | undefined, ...codes: ErrorCode[]): boolean =>
  code !== undefined && codes.includes(code);

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

/** Ends the remedy for anything that a sandbox may have denied. */
export const OUTSIDE_SANDBOX =
  "In a sandbox (Codex has one), run this command outside it, with escalated permissions";

const DENIED = /^(?:EROFS|EPERM|EACCES)$/;

export function toFault(error: unknown): Fault {
  if (error instanceof Fault) return error;
  const code = codeOf(error);
  const orEscalate = DENIED.test(code) ? `. ${OUTSIDE_SANDBOX}` : "";
  const isSystemError = /^E[A-Z]+$/.test(code);
  return new Fault(isSystemError ? "io_error" : "internal_error", messageOf(error), {
    kind: "tool",
    next: isSystemError
      ? `Check that path, its permissions and free space, then repeat the command${orEscalate}`
      : undefined,
    cause: error,
  });
}

/** Whether Herdr or the ledger is out of reach. Callers then undo nothing, and leave it to a repeat of the command. */
export function isOutage(error: unknown): boolean {
  // It may be a Fault or its JSON. With a `herdr_code`, Herdr was reached and refused the call, which is no
  // outage, unless it said that it is shutting down or stuck.
  const { code, herdr_code } = Object(error instanceof Fault ? error.toJSON() : error);
  return (
    isOneOf(code, "state_error", "herdr_error", "herdr_absent") &&
    [undefined, "server_unavailable"].includes(herdr_code)
  );
}

/** Runs one worker's share of a job, so that its failure cannot hide the others' results. */
export async function caught<T>(job: () => Promise<T>): Promise<T | Fault> {
  try {
    return await job();
  } catch (error) {
    return toFault(error);
  }
}
