import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { REPEAT_OPTIONS } from "../crew/repeat.ts";
import { resumeUnconfirmed } from "../crew/turn.ts";
import { deliverableOf, readPane } from "../crew/turn-result.ts";
import { awaitTurn } from "../crew/turn-wait.ts";
import { changesOf } from "./changes.ts";
import { leadTower, NAME, ownerOf, requireStream, streamsOf, type Tower } from "./run.ts";
import type { Workstream } from "./tables.ts";
import { type Seen, summaryOf } from "./view.ts";

/** What the tower needs to judge a workstream. */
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

export async function lookAt(tower: Tower, stream: Workstream): Promise<Seen> {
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
