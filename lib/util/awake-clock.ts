/**
 * Milliseconds for which this process was running. A step much longer than the poll means that the machine
 * slept or the process was stopped, and is not charged.
 */
export function awakeClock(maxStepMs: number, now: () => number = () => performance.now()): () => number {
  let last = now();
  let total = 0;
  return () => {
    const current = now();
    total += Math.min(current - last, maxStepMs);
    last = current;
    return total;
  };
}
