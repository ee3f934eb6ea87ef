import { PROFILES } from "./registry.ts";
import type { View } from "./view.ts";

/** Whether a worker that a usage limit has stopped will take its turn up again at the reset, with no prompt. */
export function continuesByItself(view: View): boolean {
  return view.limit !== null && PROFILES.some((profile) => profile.continuesAtReset?.(view));
}
