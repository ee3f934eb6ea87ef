import protocol from "../../templates/team-protocol.md" with { type: "text" };
import { pointerTo } from "../briefs/pointer.ts";
import { fill } from "../briefs/template.ts";
import type { Brief } from "../crew/mod.ts";
import { selfLine } from "../util/shell.ts";
import { protocolPath, reportPath } from "./folders.ts";
import type { TeamMember, TeamRun } from "./tables.ts";

export const SEAL = "HERDR_TEAM_WORKER_COMPLETE";

type RunFacts = Pick<TeamRun, "dir" | "name" | "topology">;
type MemberFacts = Pick<TeamMember, "name" | "agent" | "role" | "task" | "cwd" | "branch">;

export function protocolFor(run: RunFacts, member: MemberFacts, peers: string[]): string {
  return fill(protocol, {
    TEAM: run.name,
    TOPOLOGY: run.topology,
    WORKER: member.name,
    AGENT: member.agent,
    ROLE: member.role,
    CWD: member.cwd,
    TREE: member.branch ? "own" : "shared",
    BRANCH: member.branch ?? "",
    REPORT: reportPath(run, member.name),
    SEAL,
    MSG: selfLine("msg", "--run", run.dir, "--from", member.name),
    PEERS: peers.filter((peer) => peer !== member.name).join(", ") || "none",
  }).text;
}

/** The god writes a brief before the run and its worktrees exist, so their paths are filled in here. */
function withPlaces(text: string, run: RunFacts, member: MemberFacts): string {
  const places: Record<string, string | null> = {
    "<absolute-run-dir>/inbox/<worker>.md": reportPath(run, member.name),
    "<absolute-run-dir>": run.dir,
    "<absolute-cwd>": member.cwd,
  };
  return text.replace(new RegExp(Object.keys(places).join("|"), "g"), (found) => places[found] ?? found);
}

/** The text of a worker's brief: where its protocol and its report are, and then the god's own words. */
export function composeBrief(run: RunFacts, member: MemberFacts, text: string, opening: string[]): string {
  const rules = [
    ...opening,
    `Follow your team protocol, \`${protocolPath(run, member.name)}\`. It says how to use Git and how to reach the god, the agent that leads this team.`,
    `Before you stop, write your report to \`${reportPath(run, member.name)}\`, with \`${SEAL}\` as its last line.`,
  ];
  return `${rules.join("\n")}\n\n---\n\n${withPlaces(text, run, member).trim()}\n`;
}

export function briefOf(
  run: RunFacts,
  member: MemberFacts,
  path: string,
  content: string,
  intro: string,
): Brief {
  const { name, task, role, branch } = member;
  const expected = { report: reportPath(run, name), seal: SEAL };
  return {
    content,
    path,
    line: pointerTo(path, intro),
    ...expected,
    role,
    task: task ?? undefined,
    branch: branch ?? undefined,
  };
}
