import { existsSync, readFileSync } from "node:fs";
import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { toggle } from "../cli/options.ts";
import { EXCERPT_CHARS, longReplyOf, resumeUnconfirmed } from "../crew/mod.ts";
import { tail } from "../util/text.ts";
import { REPEAT_OPTIONS } from "../verbs/flags.ts";
import { COMMON, TARGET } from "./flags.ts";
import { captainsCrew } from "./jobs.ts";
import { dumpOf, recordOf } from "./record.ts";
import { collectResult } from "./result.ts";
import { requireJob } from "./target.ts";

export const COLLECT: Command = command({
  name: "collect",
  summary: "Give a job's answer, and send any brief that is held for it",
  options: {
    ...TARGET,
    wait: toggle("Wait until the turn is over or needs you"),
    resend: REPEAT_OPTIONS.resend,
    ...COMMON,
  },
  notes: "Exit 3 when the turn is not over: error.code says why.",
  async run(values) {
    const crew = captainsCrew();
    const job = await requireJob(crew, values);
    await resumeUnconfirmed(crew, job, values.resend);
    crew.ledger.update("dispatch_jobs", job.row, { mode: "collect" });
    return answer(await collectResult(crew, job, values.wait ? values.timeout : 0, values.lines));
  },
});

export const RESULT: Command = command({
  name: "result",
  summary: "Give a job's last answer again, also after it was stopped",
  options: { ...TARGET, refresh: toggle("Read the pane again"), ...COMMON },
  async run(values) {
    const crew = captainsCrew();
    const job = await requireJob(crew, values);
    const { row, attempt } = job;
    if (!values.refresh && row.collected_attempt === attempt?.id && row.collected_outcome === "over") {
      const record = recordOf(crew.ledger, job);
      const result_source = record.deliverable ? "file" : row.excerpt ? "pane" : null;
      return answer({
        ok: true,
        ...record,
        status: "done",
        cached: true,
        result_excerpt: row.excerpt,
        reply_file: [longReplyOf(attempt)].find((path) => path && existsSync(path)),
        result_source,
      });
    }
    const fresh = await collectResult(crew, job, 0, values.lines);
    const preview = existsSync(dumpOf(job)) ? tail(readFileSync(dumpOf(job), "utf8"), EXCERPT_CHARS) : "";
    return answer({ ...fresh, cached: false, preview });
  },
});
