import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import question from "../../../templates/standup.md" with { type: "text" };
import { freeze } from "../../briefs/freeze.ts";
import { pointerTo } from "../../briefs/pointer.ts";
import { sealFor } from "../../briefs/report-file.ts";
import { fill } from "../../briefs/template.ts";
import { type Assignment, type Crew, deliver, readyToType, withPaneLock } from "../../crew/mod.ts";
import { latestAttempt } from "../../ledger/attempts.ts";
import { latestDelivery } from "../../ledger/deliveries.ts";
import type { Worker } from "../../ledger/workers.ts";
import { Fault } from "../../util/fault.ts";
import { canonical } from "../../util/paths.ts";

const KEY = "standup:";
/** For this long a question stands, if nothing else was sent since: a repeat reads its answer and asks nothing. */
const STANDS_MS = 600_000;

/** The folder of the worker's last report is one that its sandbox can write, and so is the temp folder. */
function freshPath(crew: Crew, worker: Worker, folder: string | undefined): string {
  const report = latestAttempt(crew.ledger, worker)?.report;
  const home = folder ?? (report ? dirname(report) : mkdtempSync(join(tmpdir(), "standup-")));
  return join(canonical(home), `standup-${worker.id}-${Date.now().toString(36)}.md`);
}

/**
 * Asks one worker that is at rest, and gives what to wait for; otherwise it throws the reason why not.
 * The question opens no attempt, so whatever brief the worker holds stays as it is.
 */
export function ask(crew: Crew, worker: Worker, folder: string | undefined): Promise<Assignment> {
  return withPaneLock(worker, async () => {
    const last = latestDelivery(crew.ledger, worker);
    const stands = last?.key.startsWith(KEY) && Date.now() - last.at < STANDS_MS ? last : undefined;
    const observed = stands ? undefined : await readyToType(crew, worker, {});
    if (observed?.view.limit) throw new Fault("out_of_quota", observed.view.limit.banner);
    if (observed?.view.background) throw new Fault("agent_busy", `${worker.name} has a command running`);
    const path = stands?.key.slice(KEY.length) ?? freshPath(crew, worker, folder);
    const asked = path.replace(/\.md$/, "-question.md");
    freeze(asked, fill(question, { REPORT: path }).text);
    const line = pointerTo(asked, "Standup from the team lead.");
    await deliver(crew, worker, { key: KEY + path, line }, observed);
    return { worker, attempt: undefined, expects: { path, seal: sealFor(path) } };
  });
}
