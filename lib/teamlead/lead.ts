import { resolve } from "node:path";
import type { ExitCodes } from "../cli/command.ts";
import { matching, optional, text, toggle, type Values } from "../cli/options.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { type Crew, openCrew } from "../crew/mod.ts";
import { requireCaller } from "../herdr/caller.ts";
import { Ledger } from "../ledger/ledger.ts";
import { enableTrace } from "../util/trace.ts";

/** What the team lead's scripts share with `teamlead.sh`. */
export const STORE_OPTIONS = {
  config: optional(text("FILE", "The settings, in place of $XDG_CONFIG_HOME/drover/config.json")),
  state: optional(text("FILE", "The ledger, in place of $XDG_STATE_HOME/drover/ledger.db")),
  trace: toggle("Write every Herdr call and subprocess to stderr, redacted (or set TEAMLEAD_TRACE=1)"),
};

/** Every verb of `teamlead.sh` takes these. */
export const LEAD_OPTIONS = {
  ...STORE_OPTIONS,
  "take-over": toggle("Become the lead of workers that serve a team lead in another pane"),
  "herdr-bin": optional(text("PATH", "Accepted and not used: Herdr is reached over its socket")),
};

export const STEP_EXITS: ExitCodes = { usage: 1, precondition: 1, invalid: 1, tool: 2 };

export const NOW = optional(
  matching("ISO", /^\d{4}-\d\d-\d\d/, "an ISO 8601 time", "The time to print, in place of the clock's"),
);

export type StoreFlags = Values<typeof STORE_OPTIONS>;
export type LeadFlags = Values<typeof LEAD_OPTIONS>;

/** For a verb that needs no Herdr. */
export function openStore({ config, state, trace }: StoreFlags): { ledger: Ledger; settings: Settings } {
  if (trace) enableTrace();
  return { ledger: new Ledger(state && resolve(state)), settings: loadSettings(config) };
}

export function openLead(flags: StoreFlags): Crew {
  const { ledger, settings } = openStore(flags);
  return openCrew("teamlead", requireCaller(), ledger, settings);
}

/** The flags that a printed `next` command needs in order to reach the same settings and ledger. */
export function carried({ config, state }: StoreFlags): string[] {
  return [...(config ? ["--config", resolve(config)] : []), ...(state ? ["--state", resolve(state)] : [])];
}
