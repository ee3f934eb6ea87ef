export const KINDS = ["worker", "worktree", "branch", "reports", "log", "ref", "trash"] as const;

/** One thing that ended work has left behind. */
export interface Leftover {
  kind: (typeof KINDS)[number];
  /** A path, or a name. */
  what: string;
  /** The repository of a branch or a ref, or the pane of a worker. */
  where?: string;
  /** Why it has to stay. */
  kept?: string;
  /** Throws the reason why it stayed after all. Gives the trash folder, if anything went there. */
  remove(): Promise<string | undefined> | Promise<void>;
}
