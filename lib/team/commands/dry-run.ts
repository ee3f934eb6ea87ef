import { shellLine } from "../../cli/shell.ts";
import { loadRepoSettings } from "../../config/repo.ts";
import type { Settings } from "../../config/settings.ts";
import { planCommand } from "../../crew/posture.ts";
import { profileOf } from "../../crew/profile-of.ts";
import { identityOf } from "../../git/repository.ts";
import type { Plan } from "../create.ts";
import { inboxOf } from "../folders.ts";
import { checkBranches } from "../plan.ts";
import { postureLines, table } from "../render.ts";
import type { Answer } from "./verb.ts";

export async function dryRun(settings: Settings, plan: Plan): Promise<Answer> {
  await checkBranches(plan);
  const { name, topology, cwd, setup } = plan;
  const { trusted } = loadRepoSettings(identityOf(cwd));
  const workers = plan.workers.map((worker) => {
    const { launcher, agent, role, branch = null } = worker;
    const { words, posture } = planCommand(
      profileOf(settings, launcher),
      { ...worker, command: launcher.command },
      { trusted, writable: [inboxOf({ dir: "<run>" })] },
    );
    return {
      worker: worker.name,
      agent,
      role,
      branch,
      command: words,
      queues_midturn: launcher.midTurn,
      posture,
    };
  });
  const lines = [
    `dry run: team ${name} (${topology}) in ${cwd}`,
    ...setup.map((each) => `setup: ${each}`),
    ...table(
      workers.map((each) => [
        each.worker,
        each.role,
        each.branch ?? "shared tree",
        shellLine(...each.command),
      ]),
    ),
    ...postureLines(workers, cwd),
  ];
  return { json: { ok: true, dry_run: true, team: name, topology, cwd, setup, workers }, lines };
}
