import { profileOf } from "../../agents/profile-of.ts";
import type { Settings } from "../../config/settings.ts";
import { socketPath } from "../../herdr/caller.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { servingWorkers } from "../../ledger/workers.ts";
import { shellLine } from "../../util/shell.ts";
import { paneLabel } from "./assign.ts";
import type { RoundRole } from "./round.ts";

const PANE = "PANE-ID-RESOLVED-AT-RUN-TIME";

const call = (method: string, ...words: string[]): { argv: string[]; shell: string } => ({
  argv: [method, PANE, ...words],
  shell: shellLine(method, PANE, ...words),
});

/** The calls on Herdr's socket that one hand-over would make. It calls nothing and writes nothing. */
export function dryRun(
  store: { ledger: Ledger; settings: Settings },
  seat: RoundRole,
  clears: boolean,
): object {
  const { role, agent: name, brief } = seat;
  const known = [...servingWorkers(store.ledger, socketPath()), ...store.settings.agents];
  const kind = known.find((each) => each.name === name)?.kind ?? "unknown";
  const profile = profileOf(store.settings, { kind, name });
  const send = (line: string, method = "pane.send_input"): object[] => [
    call(method, line),
    call("pane.read"),
    call("pane.send_keys", "enter"),
    call("pane.read"),
  ];
  const clear = send(
    profile.clearCommand ?? "CLEAR-COMMAND-RESOLVED-AT-RUN-TIME",
    profile.typesCommands ? "pane.send_text" : undefined,
  );
  return {
    role,
    agent: name,
    kind,
    pane_id: PANE,
    brief: seat.briefPath,
    common: seat.commonPath,
    frozen: brief.path,
    prompt: brief.line,
    commands: [
      ...["pane.get", "pane.process_info", "pane.read"].map((method) => call(method)),
      ...(clears ? clear : []),
      ...send(brief.line),
      call("pane.rename", paneLabel(store.settings, name, brief)),
    ],
    conditional_commands: [
      {
        ...call("pane.send_keys", "enter"),
        when: "the text is still in the composer and no dialog shows; twice at most",
      },
      ...(profile.recoverKeys
        ? [
            {
              ...call("pane.send_keys", ...profile.recoverKeys),
              when: "--allow-recovery, and the composer holds a draft",
            },
          ]
        : []),
    ],
  };
}
