import type { Profile } from "../agents/profile.ts";
import { PROFILES } from "../agents/registry.ts";
import { caught, Fault } from "../util/fault.ts";
import { complaint, runProgram } from "../util/subprocess.ts";

export interface InstalledCli {
  profile: Profile;
  version?: string;
  /** Why it gave no version. */
  problem?: string;
}

const VERSION_MS = 15_000;
/** A developer and two judges. */
const TEAM_SIZE = 3;

export const installedProfiles = (): Profile[] =>
  PROFILES.filter(({ launch }) => Bun.which(launch.executable));

async function versionOf(profile: Profile): Promise<InstalledCli> {
  const finished = await caught(() =>
    runProgram(profile.launch.executable, ["--version"], { cwd: "/", timeoutMs: VERSION_MS }),
  );
  if (finished instanceof Fault) return { profile, problem: finished.message };
  const version = finished.exit === 0 && /\d+(?:\.\d+)+/.exec(finished.stdout + finished.stderr)?.[0];
  return version ? { profile, version } : { profile, problem: complaint(finished) };
}

/** The agent CLIs on PATH that have a profile. Each is run once, for its version. */
export const installedClis = (): Promise<InstalledCli[]> => Promise.all(installedProfiles().map(versionOf));

/** The kinds to hire where nobody has chosen: as mixed as can be, of those that were checked against the real CLI. */
export function defaultTeam(installed: Profile[]): string[] {
  const checked = installed.filter((profile) => profile.checked);
  const kinds = (checked.length > 0 ? checked : installed).map(({ kind }) => kind);
  return Array.from({ length: TEAM_SIZE }, () => kinds)
    .flat()
    .slice(0, TEAM_SIZE);
}

export function noCliFault(): Fault {
  return new Fault("no_agent_installed", "No agent CLI is on PATH", {
    next: `Install one of ${PROFILES.map(({ launch }) => launch.executable).join(", ")}, and sign in to it`,
  });
}
