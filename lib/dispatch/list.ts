import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { requireFolder } from "../util/paths.ts";
import { CWD } from "../verbs/flags.ts";
import { captainsCrew, homeOf } from "./jobs.ts";
import { jobsAt, recordsByName } from "./mirror.ts";

export const LIST: Command = command({
  name: "list",
  summary: "List every agent on the server, and the jobs that run from this folder",
  options: { cwd: CWD },
  async run(values) {
    const { herdr, ledger } = captainsCrew();
    const { agents } = await herdr.session();
    return answer({
      ok: true,
      agents,
      jobs: recordsByName(ledger, jobsAt(ledger, homeOf(requireFolder(values.cwd ?? ".")))),
    });
  },
});
