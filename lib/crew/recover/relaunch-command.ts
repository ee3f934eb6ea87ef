import type { Profile } from "../../agents/profile.ts";
import { loadRepoSettings } from "../../config/repo.ts";
import { identityOf } from "../../git/repository.ts";
import type { Worker } from "../../ledger/workers.ts";
import { launchCommand } from "../launch/launch.ts";

function without(words: string[], run: string[]): string[] {
  const at = words.findIndex((_, start) => run.every((word, offset) => words[start + offset] === word));
  return at < 0 ? words : words.toSpliced(at, run.length);
}

/** The command that the worker was launched with, less what an earlier recovery added. Empty if it is not on record. */
export function launchedWith(worker: Worker, { launch }: Profile): string[] {
  const words: string[] = JSON.parse(worker.launch ?? "[]");
  return without(words, launch.resume?.(words[2] ?? "") ?? []);
}

/** Removes the flags for an entrusted repository from a recorded command, for when that trust has been revoked. */
function distrusted(words: string[], { launch }: Profile): string[] {
  const rest = without(words, launch.entrusted.flags);
  const folders = words.filter((_, at) => words[at - 1] === "--add-dir");
  if (rest.length === words.length || folders.length === 0 || !launch.writable) return rest;
  const bare = without(rest, launch.writable(folders, true, rest));
  return bare.length === rest.length ? rest : [...bare, ...launch.writable(folders, false, rest)];
}

function flagsFor(worker: Worker, profile: Profile, cwd: string, writable: string[]): string[] {
  const recorded = launchedWith(worker, profile);
  if (recorded.length === 0) return launchCommand(profile, cwd, { writable }).words;
  return loadRepoSettings(identityOf(cwd)).trusted ? recorded : distrusted(recorded, profile);
}

/** The command that starts a worker again, and in its own conversation where the CLI can resume one. */
export function relaunchCommand(worker: Worker, profile: Profile, cwd: string, writable: string[]): string[] {
  const { launch } = profile;
  const words = flagsFor(worker, profile, cwd, writable);
  const resumes = words[0] === launch.executable && /^\w[\w-]*$/.test(worker.session ?? "");
  return words.toSpliced(1, 0, ...((resumes && launch.resume?.(worker.session ?? "")) || []));
}
