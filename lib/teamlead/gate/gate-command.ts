import { resolve } from "node:path";
import { readReport, type Severity } from "../../briefs/report.ts";
import { type Command, command } from "../../cli/command.ts";
import {
  defaulted,
  duration,
  matching,
  type Option,
  optional,
  repeated,
  text,
  toggle,
  type Values,
} from "../../cli/options.ts";
import { usageFault } from "../../cli/parse.ts";
import { openForge } from "../../forge/open.ts";
import { TransientFault } from "../../forge/retry.ts";
import { pauseForChecks } from "../../git/checks.ts";
import { requireRepository } from "../../git/git.ts";
import { attemptForReport } from "../../ledger/attempts.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { awakeClock } from "../../util/awake-clock.ts";
import { Fault } from "../../util/fault.ts";
import { selfLine } from "../../util/shell.ts";
import { head } from "../../util/text.ts";
import { DEFAULT_WAIT } from "../../verbs/flags.ts";
import { refuseWorker } from "../../verbs/repo.ts";
import { carried, LEAD_OPTIONS, openStore, STEP_EXITS } from "../lead.ts";
import { currentReport } from "../reports/current.ts";
import { GATED_ROLES, type GatedRole } from "../reports/flaws.ts";
import { linesFor } from "../weakened/answers.ts";
import { type Gate, type GateRequest, gate, runningChecksIn } from "./gate.ts";
import { type Relabel, storeRelabels } from "./relabels.ts";
import { reportPathOf } from "./reports.ts";

const TITLE = "teamlead.sh gate";
const EXITS = { open: 0, shut: 3, pending: 4 };
const FORGE_POLL_MS = 5000;
const FINDINGS_SHOWN = 30;
const FINDING_CHARACTERS = 500;

const report = (role: string): Option<string | undefined> =>
  optional(text("FILE", `The ${role}'s report, in place of that of the last ${role} briefed on the branch`));

const OPTIONS = {
  branch: optional(
    matching(
      "NAME",
      /^[^\s-]\S*$/,
      "a branch's name",
      "The branch; without it, the one in --developer's report",
    ),
  ),
  repo: defaulted(text("DIR", "The shared checkout"), "."),
  base: optional(text("BRANCH", "The branch of origin that it will be merged into (default: origin's own)")),
  developer: report("developer"),
  reviewer: report("reviewer"),
  tester: report("tester"),
  relabel: repeated(
    matching(
      "ROLE:N=LABEL",
      /^(?:developer|reviewer|tester):[1-9]\d*=(?:blocking|advisory)$/,
      "a form such as reviewer:2=advisory",
      "Make a report's Nth finding blocking or advisory, from now on",
    ),
  ),
  reason: optional(text("WORDS", "Why the findings are relabelled; it is logged")),
  approve: optional(
    matching(
      "SHA",
      /^[0-9a-f]{7,64}$/i,
      "a commit's SHA",
      "On the operator's word: let this one commit change protected paths",
    ),
  ),
  "rerun-checks": toggle("Run the repository's checks again, if they failed on this commit"),
  wait: toggle("Wait while the gate is pending"),
  timeout: defaulted(duration("s", "How long --wait waits"), DEFAULT_WAIT),
  ...LEAD_OPTIONS,
};

type Flags = Values<typeof OPTIONS>;

async function requestOf(flags: Flags): Promise<GateRequest> {
  const { developer, reviewer, tester } = flags;
  const branch = flags.branch ?? (developer && readReport(developer).branch?.replace(/^origin\//, ""));
  if (!branch)
    throw usageFault(TITLE, developer ? `"${developer}" names no branch: give --branch` : "Missing --branch");
  if (flags.relabel.length > 0 && !flags.reason) throw usageFault(TITLE, "--relabel needs a --reason");
  const checkout = requireRepository(flags.repo).top;
  return {
    checkout,
    forge: await openForge(checkout),
    branch,
    base: flags.base,
    reports: { developer, reviewer, tester },
  };
}

function toRelabel(ledger: Ledger, request: GateRequest, typed: string, reason = ""): Relabel {
  const [role, number, label] = typed.split(/[:=]/) as [GatedRole, string, Severity];
  const report = reportPathOf(ledger, request, role);
  const finding =
    report && currentReport(ledger, report, attemptForReport(ledger, report)).findings[Number(number) - 1];
  if (report && finding) return { report, finding, label, reason };
  throw new Fault("no_such_finding", `The ${role}'s report has no finding ${number}`, {
    next: "Run the gate without --relabel: it lists the findings with their numbers",
  });
}

async function settle(ledger: Ledger, request: GateRequest, first: Gate, timeoutMs: number): Promise<Gate> {
  const clock = awakeClock(2 * FORGE_POLL_MS);
  let result = first;
  while (result.state === "pending" && clock() < timeoutMs) {
    await pauseForChecks(runningChecksIn(result), Math.min(FORGE_POLL_MS, timeoutMs - clock()));
    // An outage that outlasts the retries leaves the gate pending.
    result = await gate(ledger, request).catch((error) =>
      error instanceof TransientFault ? result : Promise.reject(error),
    );
  }
  return result;
}

function nextAfter(
  { state, sha, conditions }: Gate,
  flags: Flags,
  { checkout, forge, branch }: GateRequest,
): string {
  const reports = GATED_ROLES.flatMap((role) => (flags[role] ? [`--${role}`, resolve(flags[role])] : []));
  const base = flags.base ? ["--base", flags.base] : [];
  const again = (...more: string[]): string =>
    selfLine("gate", "--repo", checkout, "--branch", branch, ...base, ...reports, ...carried(flags), ...more);
  const release = selfLine("release", "--repo", checkout, "--branch", branch, ...base, ...carried(flags));
  const unmet = conditions.flatMap((each) => (each.state === "unmet" ? each.name : []));
  if (state === "pending") return again("--wait");
  if (state === "open")
    return forge.briefValues.REPO
      ? `Brief the release with SHA ${sha}, so that the merge is pinned to that commit`
      : release;
  if (unmet.join() === "protected")
    return `Show the operator the changes to the protected paths. If they approve: ${again("--approve", sha ?? "")}`;
  if (unmet.join() === "evidence")
    return `Do as its reason says. If CI runs only for pull requests, this opens one and merges when that is green: ${release}`;
  if (unmet.includes("base"))
    return `Tell the operator; the branch is not to blame. Ask again once the base is mended or, if the cause is not in its files: ${again("--rerun-checks")}`;
  if (unmet.join() === "checks")
    return `Send the log to the developer in a fix round. If the cause is not in the commit: ${again("--rerun-checks")}`;
  return `Put right what is unmet (${unmet.join(", ")}). A new commit needs a new review and a new verification`;
}

export const GATE_COMMAND: Command = command({
  name: "gate",
  summary:
    "Decide from the reports, the remote, the repository's checks and CI whether a branch may be released",
  options: OPTIONS,
  notes:
    "Exit 0: open. 1: usage or a precondition. 2: git or the forge could not answer. 3: shut. 4: pending.",
  exits: STEP_EXITS,
  async run(flags) {
    const { ledger } = openStore(flags);
    const request = await requestOf(flags);
    if (flags.approve || flags.relabel.length > 0) await refuseWorker();
    storeRelabels(
      ledger,
      flags.relabel.map((typed) => toRelabel(ledger, request, typed, flags.reason)),
    );
    const first = await gate(ledger, { ...request, approve: flags.approve, rerun: flags["rerun-checks"] });
    const result = await settle(ledger, request, first, flags.wait ? flags.timeout : 0);
    const { state, sha = null, conditions, findings, weakened, edited } = result;
    const shown = findings
      .slice(0, FINDINGS_SHOWN)
      .map(({ reason, ...each }) => ({ ...each, text: head(each.text, FINDING_CHARACTERS) }));
    const json = {
      ok: state === "open",
      state,
      branch: request.branch,
      sha,
      conditions,
      findings: shown,
      findings_not_shown: findings.length - shown.length || undefined,
      relabelled: findings.flatMap(({ role, number, label, reason }) =>
        reason ? { report: reportPathOf(ledger, request, role), finding: number, label, reason } : [],
      ),
      weakened: weakened.length > 0 ? linesFor(weakened) : undefined,
      edited: edited.length > 0 ? edited : undefined,
      next: nextAfter(result, flags, request),
    };
    return { json, exit: EXITS[state] };
  },
});
