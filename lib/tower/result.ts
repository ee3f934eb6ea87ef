import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { optional, text } from "../cli/options.ts";
import { awaitTurn, isOver, readReply, resumeUnconfirmed, turnFacts } from "../crew/mod.ts";
import { Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { REPEAT_OPTIONS } from "../verbs/flags.ts";
import { advance } from "./advance.ts";
import { writesTo } from "./blockers.ts";
import {
  changesAfter,
  leadTower,
  NAME,
  ownerOf,
  requireWorkstream,
  type Tower,
  withWorkstream,
  workstreamsOf,
} from "./run.ts";
import { covers } from "./scope.ts";
import type { Workstream } from "./tables.ts";
import { outcomeOf, summaryOf, type WorkstreamStatus } from "./view.ts";

const MAX_FILES = 50;

function bounded(files: string[]): string[] {
  return files.length > MAX_FILES
    ? [...files.slice(0, MAX_FILES), `(and ${files.length - MAX_FILES} more)`]
    : files;
}

/**
 * Sorts the files changed since the workstream began. As workers share one checkout, a file in the scope of
 * another that ran at the same time is put down to that one.
 */
async function changesOf(tower: Tower, workstream: Workstream): Promise<Record<string, string[] | null>> {
  const changed = await changesAfter(tower.run, workstream.mark);
  if (!changed) return { changed_files: null, outside_scope: null };
  const alongside = workstreamsOf(tower).filter(
    ({ id, started_at, closed_at }) =>
      id !== workstream.id && started_at && (!closed_at || closed_at > (workstream.started_at ?? 0)),
  );
  const theirs = alongside.flatMap(({ terms }) => writesTo(terms));
  const own = writesTo(workstream.terms);
  const whose = Object.groupBy(changed, (file) =>
    covers(own, file) ? "own" : covers(theirs, file) ? "theirs" : "nobody",
  );
  return {
    changed_files: bounded(whose.own ?? []),
    outside_scope: bounded(whose.nobody ?? []),
    ...(whose.theirs && { in_other_scopes: bounded(whose.theirs) }),
  };
}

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

export const ACCEPT: Command = command({
  name: "accept",
  summary: "Accept a workstream's result, point out changes outside its scope, and launch what waited for it",
  options: { name: NAME, note: optional(text("TEXT", "Anything to keep on record")) },
  notes:
    "`outside_scope` lists changed files that no workstream of the time may change. They do not stop the acceptance.",
  async run({ name, note }) {
    const tower = await leadTower();
    const changes = await withWorkstream(tower, name, async (workstream) => {
      if (workstream.state === "accepted") return await changesOf(tower, workstream);
      const status = workstream.state === "running" ? (await lookAt(tower, workstream)).status : undefined;
      if (!status || !isOver(status)) {
        const message = `${name} has no result to accept: it is ${status?.outcome ?? workstream.state}`;
        throw new Fault("no_result", message, {
          next: selfLine("result", "--name", name),
        });
      }
      const found = await changesOf(tower, workstream);
      tower.crew.ledger.updateIf(
        "tower_workstreams",
        workstream,
        { state: "running" },
        {
          state: "accepted",
          note,
          closed_at: Date.now(),
        },
      );
      return found;
    });
    return answer({ ...(await outcomeOf(tower, name, await advance(tower))), ...changes });
  },
});
