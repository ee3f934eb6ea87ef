import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { openTower, workstreamsOf } from "./run.ts";
import { latestCheck } from "./tables.ts";
import { summaryOf, workstreamsNow } from "./view.ts";

export const STATUS: Command = command({
  name: "status",
  summary: "Show the run: every workstream, and what is recorded",
  options: {},
  async run() {
    const tower = openTower();
    const { crew, run } = tower;
    const all = workstreamsOf(tower);
    const [verification, review] = (["verification", "review"] as const).map((what) => {
      const check = latestCheck(crew.ledger, run, what);
      return check ? { passed: Boolean(check.passed), note: check.note } : null;
    });
    const listed = (await workstreamsNow(tower, all)).map((seen) => summaryOf(tower, seen, all));
    const { id, kind, cwd, finished_at } = run;
    return answer({
      ok: true,
      run: id,
      kind,
      cwd,
      finished: Boolean(finished_at),
      verification,
      review,
      workstreams: listed,
    });
  },
});
