import type { Profile } from "../agents/profile.ts";
import { loadRepoSettings } from "../config/repo.ts";
import { identityOf, repositoryAt } from "../git/repository.ts";
import type { Worker } from "../ledger/workers.ts";
import { planCommand } from "./posture.ts";

function without(words: string[], run: string[]): string[] {
  const at = words.findIndex((_, start) => run.every((word, offset) => words[start + offset] === word));
  return at < 0 ? words : words.toSpliced(at, run.length);
}

/** The command that the worker was launched with, less what an earlier recovery added. Empty if a person started it. */
export function launchedWith(worker: Worker, { launch }: Profile): string[] {
  const words: string[] = JSON.parse(worker.launch ?? "[]");
  return without(words, launch.resume?.(words[2] ?? "") ?? []);
}

/** The command that starts a worker again, and in its own conversation where the CLI can resume one. */
export function relaunchCommand(worker: Worker, profile: Profile, cwd: string, writable: string[]): string[] {
  const { launch } = profile;
  const { trusted } = loadRepoSettings(identityOf(cwd));
  const shared = repositoryAt(cwd)?.commonDir;
  const recorded = launchedWith(worker, profile);
  const usual = planCommand(
    profile,
    {},
    { trusted, writable: shared ? [...writable, shared] : writable },
  ).words;
  // Trust that has been revoked since is not handed out again.
  const words =
    recorded.length === 0 ? usual : trusted ? recorded : without(recorded, launch.entrusted.flags);
  const resumes = words[0] === launch.executable && /^\w[\w-]*$/.test(worker.session ?? "");
  return words.toSpliced(1, 0, ...((resumes && launch.resume?.(worker.session ?? "")) || []));
}
