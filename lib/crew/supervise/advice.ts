import type { Failure } from "../../agents/failure.ts";
import type { WorkerStatus } from "./status.ts";

/**
 * Why an attempt cannot go on without the lead. `unconfirmed` and `held` are about its brief's delivery, and a
 * failed turn is one of three troubles, by what its error calls for.
 */
export type Trouble =
  "blocked" | "out_of_quota" | "gone" | "stalled" | "unsealed" | "unconfirmed" | "held" | Failure["remedy"];

/** A workflow's own way to do each thing that a remedy calls for: a command line, or a few words. */
export interface RemedyCommands {
  wait: string;
  /** Tells the same worker to go on. */
  nudge: string;
  /** Gives the work to another worker. */
  replace: string;
  recover: string;
  /** Both are `nudge` unless given. */
  resend?: string;
  afterReset?: string;
}

/** The ways past each trouble, the best first. PANE stands for the worker's pane. */
const REMEDIES: Record<Trouble, [advice: string, command: keyof RemedyCommands][]> = {
  blocked: [
    [
      "Never answer the dialog. Show it to the user word for word, and go on once they have answered it in PANE",
      "wait",
    ],
  ],
  out_of_quota: [
    ["Give the work to a worker on another account", "replace"],
    ["Or after the reset", "afterReset"],
  ],
  // Recovery keeps the worker's conversation, which a new brief would throw away.
  gone: [
    ["Bring it back", "recover"],
    ["Or give the work to another worker", "replace"],
  ],
  stalled: [
    ["Once", "nudge"],
    ["If that fails too", "replace"],
  ],
  sign_in: [
    ["Go on once the user has signed in again in PANE, or renewed its API key", "nudge"],
    ["Or give the work to another worker", "replace"],
  ],
  retry: [
    ["The error is likely to pass. Tell it to go on", "nudge"],
    ["If it fails again", "replace"],
  ],
  hand_on: [["This session would fail again. Give the work to another worker", "replace"]],
  unsealed: [["The report may be partial. Read it and PANE, and only if it is unfinished", "nudge"]],
  unconfirmed: [["Look at PANE. Only if the text never arrived", "resend"]],
  held: [["Once the user has brought PANE back to an empty prompt, this sends it", "wait"]],
};

interface Advice {
  advice: string;
  command: string;
}

export function remediesFor(
  trouble: Trouble,
  pane: string | undefined,
  commands: RemedyCommands,
): [Advice, ...Advice[]] {
  return REMEDIES[trouble].map(([advice, name]) => ({
    advice: advice.replace("PANE", `pane ${pane}`),
    command: commands[name] ?? commands.nudge,
  })) as [Advice];
}

/** All the remedies as one text, for an error's `next`. */
export function adviceFor(trouble: Trouble, pane: string | undefined, commands: RemedyCommands): string {
  return remediesFor(trouble, pane, commands)
    .map(({ advice, command }) => `${advice}: ${command}`)
    .join(". ");
}

/** What has gone wrong with an attempt, if anything. */
export function troubleOf(status: WorkerStatus): Trouble | undefined {
  const { outcome, delivery, heldBy, failure } = status;
  if (outcome === "failed") return failure?.remedy;
  if (outcome === "complete" || outcome === "settled") return undefined;
  if (outcome !== "working" && outcome !== "resting" && outcome !== "stalled") return outcome;
  if (delivery === "unconfirmed" || (delivery === "held" && heldBy)) return delivery;
  return outcome === "stalled" ? outcome : undefined;
}
