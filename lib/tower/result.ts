import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { Fault } from "../cli/fault.ts";
import { optional, text } from "../cli/options.ts";
import { selfLine } from "../cli/shell.ts";
import { REPEAT_OPTIONS } from "../crew/repeat.ts";
import { resumeUnconfirmed } from "../crew/turn.ts";
import { deliverableOf, readPane } from "../crew/turn-result.ts";
import { awaitTurn, isOver } from "../crew/turn-wait.ts";
import { advance } from "./advance.ts";
import { writesTo } from "./holds.ts";
import {
  changesAfter,
  leadTower,
  NAME,
  ownerOf,
  requireStream,
  streamsOf,
  type Tower,
  withStream,
} from "./run.ts";
import { covers } from "./scope.ts";
import type { Workstream } from "./tables.ts";
import { outcomeOf, type Seen, summaryOf } from "./view.ts";

const MAX_FILES = 50;

function bounded(files: string[]): string[] {
  return files.length > MAX_FILES
    ? [...files.slice(0, MAX_FILES), `(and ${files.length - MAX_FILES} more)`]
    : files;
}

/** Workers share one checkout, so a file in the scope of one that ran at the same time is put down to that one. */
async function changesOf(tower: Tower, stream: Workstream): Promise<Record<string, string[] | null>> {
  const changed = await changesAfter(tower.run, stream.mark);
  if (!changed) return { changed_files: null, outside_scope: null };
  const alongside = streamsOf(tower).filter(
    ({ id, started_at, closed_at }) =>
      id !== stream.id && started_at && (!closed_at || closed_at > (stream.started_at ?? 0)),
  );
  const theirs = alongside.flatMap(({ terms }) => writesTo(terms));
  const own = writesTo(stream.terms);
  const whose = Object.groupBy(changed, (file) =>
    covers(own, file) ? "own" : covers(theirs, file) ? "theirs" : "nobody",
  );
  return {
    changed_files: bounded(whose.own ?? []),
    outside_scope: bounded(whose.nobody ?? []),
    ...(whose.theirs && { in_other_scopes: bounded(whose.theirs) }),
  };
}

/** What the host needs to judge a workstream. */
export async function reviewOf(tower: Tower, { stream, standing }: Seen): Promise<Record<string, unknown>> {
  const [changes, pane] = await Promise.all([
    changesOf(tower, stream),
    standing && readPane(tower.crew, standing),
  ]);
  return {
    deliverable: standing ? deliverableOf(standing) : null,
    result_excerpt: pane?.excerpt,
    ...changes,
  };
}

async function lookAt(tower: Tower, stream: Workstream): Promise<Seen> {
  const owner = ownerOf(tower, stream);
  return { stream, standing: owner?.attempt && (await awaitTurn(tower.crew, owner, 0)) };
}

export const RESULT: Command = command({
  name: "result",
  summary: "Show a workstream's terms, its owner's answer and the files that have changed",
  options: { name: NAME, resend: REPEAT_OPTIONS.resend },
  async run({ name, resend }) {
    const tower = await leadTower();
    const stream = requireStream(tower, name);
    const owner = stream.state === "running" && ownerOf(tower, stream);
    if (owner) await resumeUnconfirmed(tower.crew, owner, resend);
    const seen = await lookAt(tower, stream);
    const summary = summaryOf(
      tower,
      stream.state === "running" ? seen : { stream, standing: undefined },
      streamsOf(tower),
    );
    const { scope, after, verification } = stream.terms;
    const brief = seen.standing?.attempt?.brief;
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
    const changes = await withStream(tower, name, async (stream) => {
      if (stream.state === "accepted") return await changesOf(tower, stream);
      const standing = stream.state === "running" ? (await lookAt(tower, stream)).standing : undefined;
      if (!standing || !isOver(standing)) {
        throw new Fault(
          "no_result",
          `${name} has no result to accept: it is ${standing?.outcome ?? stream.state}`,
          {
            next: selfLine("result", "--name", name),
          },
        );
      }
      const found = await changesOf(tower, stream);
      tower.crew.ledger.update("tower_workstreams", stream, {
        state: "accepted",
        note,
        closed_at: Date.now(),
      });
      return found;
    });
    return answer({ ...(await outcomeOf(tower, name, await advance(tower))), ...changes });
  },
});
