import { accessSync, constants, mkdirSync } from "node:fs";
import type { Profile } from "../../agents/profile.ts";
import { profileOf } from "../../agents/profile-of.ts";
import { builtInProfile, PROFILES } from "../../agents/registry.ts";
import { loadRepoSettings } from "../../config/repo.ts";
import type { Settings } from "../../config/settings.ts";
import { checkoutOf, identityOf, repositoryAt } from "../../git/repository.ts";
import { supportedKinds } from "../../herdr/kinds.ts";
import type { Worker } from "../../ledger/workers.ts";
import { withTap } from "../../quota/tap.ts";
import { caught, Fault, messageOf } from "../../util/fault.ts";
import { WITHOUT_FORGE_TOKENS } from "../../util/forge-tokens.ts";
import { canonical, requireFolder } from "../../util/paths.ts";
import { redact } from "../../util/redact.ts";
import { selfLine, shellLine } from "../../util/shell.ts";
import { findProgram } from "../../util/subprocess.ts";
import type { Crew } from "../crew.ts";
import { retire } from "../membership.ts";
import { namesAgent, observe } from "../observe/observe.ts";
import { withPaneLock } from "../send/preflight.ts";
import { type Place, placeWorker } from "./place.ts";
import { type Posture, type Preferences, planCommand } from "./posture.ts";
import { startAgent } from "./start.ts";

export interface LaunchPlan extends Preferences {
  cwd: string;
  place: Place;
  /** Folders that a sandboxed CLI must be able to write. Its git folders are added. */
  writable: string[];
  paneLabel?: string;
  /** Set when `cwd` is a worktree made for this worker. */
  worktree?: string;
  branch?: string;
  env?: Record<string, string>;
  startMs?: number;
}

export interface Launched {
  /** `trust` is the command that would entrust the repository. */
  posture: Posture & { trust?: string };
  /** A question from the shell or the agent, with its text in `details.dialog`. `briefOrHold` holds the brief. */
  blocked?: Fault;
}

/** Throws, before anything is created, if the launch is sure to fail: the CLI is missing, or lacks a flag. */
export function checkLaunch(settings: Settings, kind: string, preferences: Preferences): void {
  const { words } = planCommand(profileOf(settings, { kind }), preferences, { trusted: false, writable: [] });
  findProgram(words[0] ?? kind);
}

function makeWritable(folder: string): string {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
    return canonical(folder);
  } catch (error) {
    throw new Fault("not_writable", `A worker could not write to "${folder}": ${messageOf(error)}`, {
      next: "Make that folder writable, then repeat the command",
    });
  }
}

type Launching = Preferences & Pick<LaunchPlan, "writable">;
type LaunchCommand = Pick<Launched, "posture"> & { words: string[] };

/** The command and posture that a launch in `cwd` would have. Unlike `launchCommand`, it creates no folders. */
export function previewLaunch(profile: Profile, cwd: string, plan: Launching): LaunchCommand {
  const { trusted } = loadRepoSettings(identityOf(cwd));
  const { words, posture } = planCommand(profile, plan, { trusted, writable: plan.writable });
  return { words, posture: { ...posture, trust: trusted ? undefined : selfLine("trust", checkoutOf(cwd)) } };
}

/** The whole command for a new agent in `cwd`. It makes the folders that the agent must write. */
export function launchCommand(profile: Profile, cwd: string, plan: Launching): LaunchCommand {
  const repository = repositoryAt(cwd);
  const gitFolders = repository ? [repository.commonDir, repository.gitDir] : [];
  const writable = [...new Set([...plan.writable, ...gitFolders].map(makeWritable))];
  const { words, posture } = previewLaunch(profile, cwd, { ...plan, writable });
  return { words: withTap(profile, cwd, words), posture };
}

/** The posture of the process that really started. An alias or a wrapper in the user's shell may add or drop flags. */
async function truePosture(
  crew: Crew,
  worker: Worker,
  { words, posture }: LaunchCommand,
): Promise<Launched["posture"]> {
  const profile = profileOf(crew.settings, worker);
  const argv = (await observe(crew, worker))?.process?.argv;
  if (!argv) return posture;
  const added = argv
    .slice(argv.findIndex((word) => namesAgent(word, profile)) + 1)
    .filter((word) => word && !words.includes(word));
  const dropped = profile.launch.entrusted.flags.filter((flag) => posture.entrusted && !argv.includes(flag));
  const setsPermissions = !planCommand(profile, { args: added }, { trusted: true, writable: [] }).posture
    .entrusted;
  if (!setsPermissions && dropped.length === 0) return posture;
  const changes = [
    setsPermissions && `added ${redact(shellLine(...added))}`,
    dropped.length > 0 && `dropped ${shellLine(...dropped)}`,
  ];
  const says = `as its own flags say: an alias or a wrapper in the user's shell ${changes.filter(Boolean).join(" and ")}`;
  return { ...posture, entrusted: false, says };
}

async function bringUp(crew: Crew, worker: Worker, plan: LaunchPlan): Promise<Launched> {
  // Checked here because Herdr, given a folder that does not exist, silently starts the shell in the home folder.
  const cwd = requireFolder(plan.cwd);
  const planned = launchCommand(profileOf(crew.settings, worker), cwd, plan);
  const { words } = planned;
  if (!worker.stage) return { posture: await truePosture(crew, worker, planned) };
  const launch = JSON.stringify(words);
  crew.ledger.update("workers", worker, { cwd, launch, worktree: plan.worktree, branch: plan.branch });
  await placeWorker(crew, worker, plan.place, { cwd, env: { ...plan.env, ...WITHOUT_FORGE_TOKENS } });
  const [started] = await Promise.all([
    caught(() => withPaneLock(worker, () => startAgent(crew, worker, plan.startMs))),
    // A failure to label the pane is ignored.
    caught(() => crew.herdr.label("pane", worker.pane_id, plan.paneLabel ?? worker.name)),
  ]);
  const blocked = started instanceof Fault ? started : undefined;
  if (blocked && blocked.code !== "agent_blocked") throw blocked;
  return { posture: await truePosture(crew, worker, planned), blocked };
}

/** Places and starts a reserved worker. Safe to kill and repeat. A failure leaves no pane and no name behind. */
export async function launch(crew: Crew, worker: Worker, plan: LaunchPlan): Promise<Launched> {
  const isNew = worker.stage !== null;
  const result = await caught(() => bringUp(crew, worker, plan));
  if (!(result instanceof Fault)) return result;
  if (isNew) await caught(() => retire(crew, worker));
  throw result;
}

/** Resolves an alias to the kind's own name, and throws if that kind cannot be launched with these preferences. */
export async function requireKind(crew: Crew, typed: string, preferences: Preferences): Promise<string> {
  const { kind } = builtInProfile(typed);
  const kinds = PROFILES.some((profile) => profile.kind === kind) ? [kind] : await supportedKinds();
  if (!kinds.includes(kind)) {
    throw new Fault("unknown_kind", `Herdr has no kind "${typed}"`, {
      next: `Choose one of ${kinds.join(", ")}`,
    });
  }
  checkLaunch(crew.settings, kind, preferences);
  return kind;
}
