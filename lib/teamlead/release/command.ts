import { type Command, command } from "../../cli/command.ts";
import { choice, defaulted, duration, matching, optional, text, type Values } from "../../cli/options.ts";
import { loadRepoSettings } from "../../config/repo.ts";
import { openForge } from "../../forge/open.ts";
import { pauseForChecks } from "../../git/checks.ts";
import { commitOf, requireRepository } from "../../git/git.ts";
import { attemptForReport } from "../../ledger/attempts.ts";
import { awakeClock } from "../../util/awake-clock.ts";
import { Fault } from "../../util/fault.ts";
import { DEFAULT_WAIT } from "../../verbs/flags.ts";
import { refuseWorker } from "../../verbs/repo.ts";
import { gate } from "../gate/gate.ts";
import { reportPathOf } from "../gate/reports.ts";
import { LEAD_OPTIONS, openStore, STEP_EXITS } from "../lead.ts";
import { currentReport } from "../reports/current.ts";
import { requirePermission } from "../steps/authority.ts";
import { weakenedSection } from "../weakened/record.ts";
import { advanceRelease, type Release, type ReleaseStatus, statusOfGate } from "./release.ts";
import { changeText } from "./text.ts";

const SLOWEST_POLL_MS = 10_000;
const CLEAN_UP = "Update the shared checkout, and remove the round's worktrees";
const FOR_A_PERSON = "Tell the operator the reason, and repeat the command once it is dealt with";
const OUTCOMES: Record<ReleaseStatus["state"], [exit: number, next: string]> = {
  merged: [0, CLEAN_UP],
  pr_open: [0, "Give the operator the pull request"],
  branch_ready: [0, "Tell the operator that the branch is ready to merge"],
  clear: [4, "Repeat the command"],
  pending: [4, "Repeat the command"],
  repair: [
    3,
    "Send the reason to the developer in a fix round. A new commit needs a new review and verification",
  ],
  gate_shut: [3, "Put right what is unmet, then repeat the command"],
  review_required: [3, FOR_A_PERSON],
  merge_refused: [3, FOR_A_PERSON],
  base_red: [3, FOR_A_PERSON],
  no_evidence: [3, FOR_A_PERSON],
  merged_red: [3, `Tell the operator at once that the base is red, and have it mended. ${CLEAN_UP}`],
};

const OPTIONS = {
  branch: matching("NAME", /^[^\s-]\S*$/, "a branch's name", "The branch that the round has verified"),
  repo: defaulted(text("DIR", "The shared checkout"), "."),
  base: optional(text("BRANCH", "The branch to merge into (default: the repository's own default)")),
  until: defaulted(choice(["pr", "merge"], "Where the release stops"), "merge"),
  permission: optional(text("WORDS", "For a repository that the operator does not own: their exact words")),
  timeout: defaulted(duration("s", "How long to wait for the checks, CI and the merge"), DEFAULT_WAIT),
  ...LEAD_OPTIONS,
};

async function releaseOf(flags: Values<typeof OPTIONS>, notePull: Release["notePull"]): Promise<Release> {
  const { branch, until } = flags;
  const { ledger } = openStore(flags);
  const { top: checkout, commonDir } = requireRepository(flags.repo);
  const forge = await openForge(checkout);
  const [base, tip] = await Promise.all([
    forge.base(flags.base),
    forge.branchTip(branch),
    requirePermission(forge, checkout, flags.permission),
  ]);
  const path = reportPathOf(ledger, { checkout, branch }, "developer");
  const report = path ? currentReport(ledger, path, attemptForReport(ledger, path)) : undefined;
  // A forge may delete the branch at the merge, and a repeat must still find that merge.
  const sha = (report && (await commitOf(checkout, report.sha ?? "none"))) || tip;
  if (!report || !sha) {
    throw new Fault("not_pushed", `No developer has reported a pushed commit of ${branch}`, {
      next: "Check the branch's name, and run the round first",
    });
  }
  return {
    ...{ checkout, forge, change: { branch, sha, base }, until, notePull },
    method: loadRepoSettings(commonDir).merge_method,
    askGate: async (baseTip, ci) =>
      statusOfGate(
        await gate(ledger, { checkout, forge, branch, base: base.ref, baseTip, known: ci && { sha, ci } }),
        sha,
      ),
    text: () =>
      changeText({ reports: [report.text], title: branch, weakened: weakenedSection(ledger, checkout, sha) }),
  };
}

export const RELEASE_COMMAND: Command = command({
  name: "release",
  summary:
    "For a round that was run step by step: ask the gate, open the pull request and merge, on any forge",
  options: OPTIONS,
  notes:
    "It takes the place of the release brief, and is safe to repeat.\nExit 0: merged, or as far as it may go. 1: usage or a precondition. 2: git or the forge could not answer. 3: a fix round or a person is needed. 4: pending.",
  exits: STEP_EXITS,
  async run(flags) {
    await refuseWorker();
    const clock = awakeClock(3 * SLOWEST_POLL_MS);
    let pr: string | undefined;
    const release = await releaseOf(flags, ({ url }) => {
      pr = url;
    });
    let status = await advanceRelease(release, true);
    while (status.state === "pending" && clock() < flags.timeout) {
      await pauseForChecks(
        status.checksLog,
        Math.min(200 + clock() / 5, SLOWEST_POLL_MS, flags.timeout - clock()),
      );
      status = await advanceRelease(release, true);
    }
    const { state, reason, merged } = status;
    const [exit, next] = OUTCOMES[state];
    const { branch, sha } = release.change;
    return { json: { ok: exit === 0, state, branch, sha, pr, commit: merged?.commit, reason, next }, exit };
  },
});
