import { type FSWatcher, watch } from "node:fs";

/** Calls `cue` when a file changes in one of the folders, some of which may not exist yet. */
export class FolderWatch {
  private readonly watchers = new Map<string, FSWatcher>();

  constructor(
    private readonly folders: string[],
    private readonly cue: () => void,
  ) {}

  /** Starts on each folder that can be watched by now, and cues for what happened in it before. */
  renew(): void {
    for (const folder of this.folders) {
      if (this.watchers.has(folder)) continue;
      try {
        this.watchers.set(folder, watch(folder, this.cue).on("error", this.cue));
        this.cue();
      } catch {
        // It is not there, or the system has no watches left. The slow poll covers both.
      }
    }
  }

  close(): void {
    for (const watcher of this.watchers.values()) watcher.close();
  }
}
