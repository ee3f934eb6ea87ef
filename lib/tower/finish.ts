import { type Command, command } from "../cli/command.ts";
import { answer, type Envelope } from "../cli/envelope.ts";
import { choice, repeated, text, toggle } from "../cli/options.ts";
import { Fault } from "../util/fault.ts";
import { selfLine } from "../util/shell.ts";
import { head } from "../util/text.ts";
import { TIMEOUT } from "../verbs/flags.ts";
import { type Checked, lacks } from "./gate.ts";
import { changesAfter, leadTower, markOf, type Tower, workstreamsOf } from "./run.ts";
import { runStoredChecks } from "./stored-checks.ts";
import { type Check, latestCheck } from "./tables.ts";

const MAX_NOTE = 2000;

/** `mark` is of the files that were checked. */
function record(
  { crew, run }: Tower,
  what: Check["what"],
  passed: boolean,
  note: string,
  mark: string | null,
): Envelope {
  const fields = {
    run_id: run.id,
    what,
    passed: Number(passed),
    note: head(note, MAX_NOTE),
    mark,
  };
  crew.ledger.transaction(() => {
    crew.ledger.insert<Check>("tower_checks", { ...fields, at: Date.now() });
    if (!passed) crew.ledger.update("tower_runs", run, { finished_at: null });
  });
  return { ok: true, recorded: what, passed };
}

const STALE = "It lapses when a file changes or another workstream is accepted.";

export const VERIFY: Command = command({
  name: "verify",
  summary: "Run the repository's stored checks on the integrated result, and record the tower's verification",
  options: {
    result: choice(["pass", "fail"], "How it ended"),
    note: text("TEXT", "What was run, and what it showed"),
    timeout: TIMEOUT,
    "rerun-checks": toggle("Run the stored checks again, if they failed on these same files"),
  },
  notes: `A pass is refused while a stored check fails, and gives exit 3 while one still runs. ${STALE}`,
  async run({ result, note, timeout, "rerun-checks": again }) {
    const tower = await leadTower();
    const mark = await markOf(tower.run);
    const checks = result === "pass" ? await runStoredChecks(tower.run, timeout, again) : undefined;
    if (checks?.state === "failed") {
      throw new Fault("checks_failed", `No pass was recorded, because ${checks.reason}`, {
        next: "Have that mended, then repeat the command. If the cause is not in the files, add --rerun-checks",
        details: { output: checks.log, log: checks.path },
      });
    }
    if (checks?.state === "running") {
      const next = "Repeat the command, without --rerun-checks. They go on meanwhile";
      return answer({ ok: false, error: new Fault("checks_running", checks.reason, { next }) });
    }
    return answer({
      ...record(tower, "verification", result === "pass", note, mark),
      checks: checks?.reason,
    });
  },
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
  async run({ note, finding }) {
    const tower = await leadTower();
    const notes = [note, ...finding].join("; ");
    return answer(record(tower, "review", finding.length === 0, notes, await markOf(tower.run)));
  },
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
