import { Fault } from "../util/fault.ts";
import { scaled } from "../util/time-scale.ts";

const PAUSES_MS = [200, 1000, 3000];
/** A command must return in time for the lead, so a longer pause is left to the caller's own polling. */
const LONGEST_PAUSE_MS = 10_000;

/** A failure that is likely to pass: a server error, a rate limit or a lost connection. */
export class TransientFault extends Fault {
  /** How long the server asked us to wait. */
  retryAfterMs = 0;
}

export async function withRetries<T>(call: () => Promise<T>): Promise<T> {
  for (const pause of PAUSES_MS) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof TransientFault) || error.retryAfterMs > LONGEST_PAUSE_MS) throw error;
      await Bun.sleep(Math.max(scaled(pause), error.retryAfterMs));
    }
  }
  return await call();
}

const LOST_CONNECTION =
  /Could not resolve host|timed out|Connection (?:reset|closed|refused)|Failed to connect|early EOF|hung up|error: (?:429|5\d\d)/i;

/** Runs git commands that only read from a remote, with retries where git says that the connection failed. */
export function overNetwork<T>(read: () => Promise<T>): Promise<T> {
  return withRetries(() =>
    read().catch((error) => {
      const isLost = error instanceof Fault && LOST_CONNECTION.test(error.message);
      throw isLost ? new TransientFault(error.code, error.message, error) : error;
    }),
  );
}
