import { join } from "node:path";

export const ROOT: string = join(import.meta.dir, "..");

/**
 * Each executable, and the folders under `skills/` that hold it. A skill works alone, so it has its own copy.
 * One that belongs to no skill is in `bin/`.
 */
export const EXECUTABLES = {
  drover: [],
  "teamlead.sh": ["herdr-teamlead", "herdr-standup"],
  "roster.sh": ["herdr-teamlead"],
  "verify-authority.sh": ["herdr-teamlead"],
  "compose-briefs.sh": ["herdr-teamlead"],
  "provision-worktree.sh": ["herdr-teamlead"],
  "label-workspaces.sh": ["herdr-teamlead"],
  "wait-report.sh": ["herdr-teamlead"],
  "herd-dispatch": ["herdr-dispatch/scripts"],
  "herd-tower": ["herdr-orchestration/scripts"],
  "herdr-agent-team": ["god/scripts"],
} as const;

export type Executable = keyof typeof EXECUTABLES;

export const NAMES = Object.keys(EXECUTABLES) as Executable[];

export function entryOf(name: Executable): string {
  return join(ROOT, "scripts", `${name.replace(/\.sh$/, "")}.ts`);
}

/** Where the binary is, in a checkout or an installed copy at `root`. */
export function pathOf(name: Executable, root: string = ROOT): string {
  const [folder] = EXECUTABLES[name];
  return folder ? join(root, "skills", folder, name) : join(root, "bin", name);
}
