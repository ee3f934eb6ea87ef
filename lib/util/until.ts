/**
 * Polls until `probe` gives a value, or gives undefined at the deadline. It starts eager, because most
 * screens redraw in milliseconds, and backs off.
 */
export async function until<T>(
  deadlineMs: number,
  probe: () => T | undefined | false | Promise<T | undefined | false>,
): Promise<T | undefined> {
  const start = performance.now();
  for (;;) {
    const elapsed = performance.now() - start;
    const found = await probe();
    if (found !== undefined && found !== false) return found;
    if (elapsed >= deadlineMs) return undefined;
    await Bun.sleep(Math.min(100, 2 + elapsed / 10));
  }
}

/** Gives a function that says whether its argument has been true, without a break, for `ms`. */
export function heldFor(ms: number): (holds: boolean) => boolean {
  let since: number | undefined;
  return (holds) => {
    since = holds ? (since ?? performance.now()) : undefined;
    return since !== undefined && performance.now() - since >= ms;
  };
}
