/** A pane that may be a lost worker's, and what runs in it now. */
export interface Remains {
  /** The same terminal, or the same conversation. Otherwise only the pane's id is the same. */
  isProven: boolean;
  /** A `shell` is at an empty prompt. One with a line typed is `other`. */
  holds: "shell" | "agent" | "other";
  isInPlace: boolean;
  /** The agent ended in this very terminal. If it was killed, it left modes in which Enter runs nothing. */
  isSpoilt: boolean;
  /** For an agent: it lacks flags that it was launched with. */
  lacksFlags: boolean;
  /** For an agent: it is at its prompt, with nothing typed. */
  isAtRest: boolean;
}

interface Case {
  remains: Remains | undefined;
  isOwned: boolean;
  /** It has an open brief, or a task counts on it. */
  isNeeded: boolean;
  /** A person said that a match on pane, kind and directory is the worker. */
  isConfirmed: boolean;
}

export type Remedy =
  /** Take the running agent for the worker. */
  | "rebind"
  /** Start it in the pane's shell. */
  | "restart"
  /** Close the pane, and start it in a new one. */
  | "replace"
  /** Leave the pane alone, and start it in a new one. */
  | "reopen"
  | "confirm"
  /** The agent cannot serve as it is, and its pane may not be closed. */
  | "unfit"
  | "leave";

function remedyForAgent(remains: Remains, { isOwned }: Case): Remedy {
  if (remains.isInPlace && !remains.lacksFlags) return "rebind";
  return isOwned && remains.isAtRest ? "replace" : "unfit";
}

/** A pane is touched only when it is proven to be the worker's, or a person has confirmed it. */
export function remedyFor(facts: Case): Remedy {
  const { remains, isOwned, isNeeded, isConfirmed } = facts;
  const isLikely = remains && remains.holds !== "other" && (remains.isProven || remains.isInPlace);
  if (!isLikely) return isNeeded ? "reopen" : "leave";
  if (!remains.isProven && !isConfirmed) return remains.holds === "agent" ? "confirm" : "reopen";
  if (remains.holds === "agent") return remedyForAgent(remains, facts);
  if (remains.isInPlace && !remains.isSpoilt) return "restart";
  return isOwned ? "replace" : "reopen";
}
