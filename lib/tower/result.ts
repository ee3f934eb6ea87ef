import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { awaitTurn, readReply, resumeUnconfirmed, turnFacts } from "../crew/mod.ts";
import { REPEAT_OPTIONS } from "../verbs/flags.ts";
import { changesOf } from "./changes.ts";
import { leadTower, NAME, ownerOf, requireWorkstream, type Tower, workstreamsOf } from "./run.ts";
import type { Workstream } from "./tables.ts";
import { summaryOf, type WorkstreamStatus } from "./view.ts";

/** What the tower needs to judge a workstream. */
export async function reviewOf(
  tower: Tower,
  { workstream, status }: WorkstreamStatus,
): Promise<Record<string, unknown>> {
  const [changes, read] = await Promise.all([
    changesOf(tower, workstream),
    status && readReply(tower.crew, status),
  ]);
  return {
    deliverable: status ? turnFacts(status).deliverable : null,
    ...read?.reply,
    ...changes,
  };
}

export async function lookAt(tower: Tower, workstream: Workstream): Promise<WorkstreamStatus> {
  const owner = ownerOf(tower, workstream);
  return { workstream, status: owner?.attempt && (await awaitTurn(tower.crew, owner, 0)) };
}

export const RESULT: Command = command({
  name: "result",
  summary: "Show a workstream's terms, its owner's answer and the files that have changed",
  options: { name: NAME, resend: REPEAT_OPTIONS.resend },
  async run({ name, resend }) {
    const tower = await leadTower();
    const workstream = requireWorkstream(tower, name);
    const owner = workstream.state === "running" && ownerOf(tower, workstream);
    if (owner) await resumeUnconfirmed(tower.crew, owner, resend);
    const seen = await lookAt(tower, workstream);
    const summary = summaryOf(
      tower,
      workstream.state === "running" ? seen : { workstream, status: undefined },
      workstreamsOf(tower),
    );
    const { scope, after, verification } = workstream.terms;
    const brief = seen.status?.attempt?.brief;
    return answer({
      ok: !summary.error,
      ...summary,
      scope,
      after,
      verification,
      brief,
      ...(await reviewOf(tower, seen)),
    });
  },
});
