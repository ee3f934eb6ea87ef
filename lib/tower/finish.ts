import { type Command, command, type Reply } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { choice, repeated, text } from "../cli/options.ts";
import { Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { head } from "../util/text.ts";
import { type Checked, lacks } from "./gate.ts";
import { changesAfter, leadTower, markOf, type Tower, workstreamsOf } from "./run.ts";
import { type Check, latestCheck } from "./tables.ts";

const MAX_NOTE = 2000;

async function record(what: Check["what"], passed: boolean, note: string): Promise<Reply> {
  const { crew, run } = await leadTower();
  const fields = {
    run_id: run.id,
    what,
    passed: Number(passed),
    note: head(note, MAX_NOTE),
    mark: await markOf(run),
  };
  crew.ledger.transaction(() => {
    crew.ledger.insert<Check>("tower_checks", { ...fields, at: Date.now() });
    if (!passed) crew.ledger.update("tower_runs", run, { finished_at: null });
  });
  return answer({ ok: true, recorded: what, passed });
}

const STALE = "It lapses when a file changes or another workstream is accepted.";

export const VERIFY: Command = command({
  name: "verify",
  summary: "Record the verification that the tower ran on the integrated result",
  options: {
    result: choice(["pass", "fail"], "How it ended"),
    note: text("TEXT", "What was run, and what it showed"),
  },
  notes: STALE,
  run: ({ result, note }) => record("verification", result === "pass", note),
});

export const REVIEW: Command = command({
  name: "review",
  summary: "Record the tower's review of the whole result",
  options: {
    note: text("TEXT", "What was reviewed"),
    finding: repeated(
      text("TEXT", "Something that still needs action; it shuts the gate until a review has none"),
    ),
  },
  notes: STALE,
  run: ({ note, finding }) => record("review", finding.length === 0, [note, ...finding].join("; ")),
});

async function checked({ crew, run }: Tower, what: Check["what"]): Promise<Checked> {
  const check = latestCheck(crew.ledger, run, what);
  return check && { check, changed: (await changesAfter(run, check.mark)) ?? [] };
}

export const FINISH: Command = command({
  name: "finish",
  summary: "Finish the run, if every workstream is closed and the verification and review stand",
  options: {},
  notes: "Exit 3, with all that it `lacks`, until then. The workers stay open.",
  async run() {
    const tower = await leadTower();
    const [verification, review] = await Promise.all([
      checked(tower, "verification"),
      checked(tower, "review"),
    ]);
    const workstreams = workstreamsOf(tower);
    const lacking = lacks(workstreams, verification, review);
    const listed = workstreams.map(({ name, state, note }) => ({ name, state, note: note ?? undefined }));
    const finished_at = lacking.length > 0 ? null : (tower.run.finished_at ?? Date.now());
    tower.crew.ledger.update("tower_runs", tower.run, { finished_at });
    if (!finished_at) {
      const error = new Fault("not_finished", lacking.map(({ message }) => message).join(". "), {
        next: "Accept or drop each workstream, then record verify and review, then repeat the command",
      });
      return answer({ ok: false, lacks: lacking.map(({ code }) => code), workstreams: listed, error });
    }
    const notes = { verification: verification?.check.note, review: review?.check.note };
    return answer({ ok: true, run: tower.run.id, workstreams: listed, ...notes, next: selfLine("cleanup") });
  },
});
