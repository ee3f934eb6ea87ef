import { profileOf } from "../../agents/profile-of.ts";
import type { Settings } from "../../config/settings.ts";
import { previewLaunch } from "../../crew/mod.ts";
import { shellLine } from "../../util/shell.ts";
import type { Plan } from "../create.ts";
import { inboxOf } from "../folders.ts";
import { checkBranches } from "../plan.ts";
import { postureLines, table } from "../render.ts";
import type { Answer } from "./verb.ts";

export async function dryRun(settings: Settings, plan: Plan): Promise<Answer> {
  await checkBranches(plan);
  const { name, topology, cwd, setup } = plan;

  const workers = plan.workers.map((worker) => {
    const { launcher, agent, role, branch = null } = worker;
    const { words, posture } = previewLaunch(profileOf(settings, launcher), cwd, {
      ...worker,
      command: launcher.command,
      writable: [inboxOf({ dir: "<run>" })],
    });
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
    ...postureLines(workers),
  ];
  return { json: { ok: true, dry_run: true, team: name, topology, cwd, setup, workers }, lines };
}
