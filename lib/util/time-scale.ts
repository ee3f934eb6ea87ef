/** For tests: a factor above 0, and at most 1. `main` refuses any other value. */
export const TIME_SCALE = "DROVER_TEST_TIME_SCALE";

/**
 * Shortens, in tests, a time after which silence is taken to mean something, such as a stall. It is not for a
 * deadline on something that should happen, which a busy machine would miss, nor for a time that must outlast
 * one of Herdr's own.
 */
export function scaled(ms: number): number {
  return ms * Number(process.env[TIME_SCALE] || 1);
}
