import { basename } from "node:path";
import type { Profile } from "../agents/profile.ts";
import type { View } from "../agents/view.ts";
import type { HerdrStatus, Pane, Processes } from "../herdr/schemas.ts";

const SHELL = /^-?(?:(?:ba|da|z|k|mk|c|tc|xon)?sh|fish|elvish|nu|pwsh)$/;
/** Herdr calls a Codex worker blocked for as long as prose like this is on its screen. */
const ASKS_IN_PROSE = /do you want to|would you like to|\[y\/n\]|yes \(y\)/i;

/** Herdr's status, corrected by the screen. */
export function statusOf(herdr: HerdrStatus, view: View): HerdrStatus {
  if (view.dialog !== null) return "blocked";
  if (view.working) return "working";
  if (view.composer === null) return herdr;
  if (herdr === "blocked") return view.transcript.some((line) => ASKS_IN_PROSE.test(line)) ? "idle" : herdr;
  return herdr === "unknown" ? "idle" : herdr;
}

/** Herdr says busy and the screen does not: Herdr lags or is stuck, or a reply is streaming. */
export function isDisputed(status: HerdrStatus, view: View): boolean {
  return !isAtRest(status) && view.composer !== null && view.dialog === null && !view.working;
}

export function isAtRest(status: string): boolean {
  return status === "idle" || status === "done";
}

export function onlyShell({ foreground_processes: processes }: Processes): boolean {
  return processes.every(({ name }) => SHELL.test(name));
}

/** A killed agent leaves its composer on screen, so only the processes can say that it is there. */
export function holdsForeground(processes: Processes, pane: Pane, profile: Profile): boolean {
  const names = [profile.kind, profile.launch.executable];
  const isAgent = (word: string): boolean => names.includes(basename(word).replace(/\.(?:exe|js)$/, ""));
  const named = processes.foreground_processes.some(({ name, argv }) =>
    [name, ...argv.slice(0, 2)].some(isAgent),
  );
  return named || (pane.agent === profile.kind && !onlyShell(processes));
}
