import type { Program } from "../lib/cli/command.ts";
import { DISPATCH_PROGRAM } from "../lib/dispatch/program.ts";
import { DROVER } from "../lib/drover/program.ts";
import { TEAM_PROGRAM } from "../lib/team/program.ts";
import { TEAMLEAD } from "../lib/teamlead/program.ts";
import { COMPOSE_BRIEFS } from "../lib/teamlead/steps/compose-briefs.ts";
import { LABEL_WORKSPACES } from "../lib/teamlead/steps/label-workspaces.ts";
import { PROVISION_WORKTREE } from "../lib/teamlead/steps/provision-worktree.ts";
import { ROSTER } from "../lib/teamlead/steps/roster.ts";
import { VERIFY_AUTHORITY } from "../lib/teamlead/steps/verify-authority.ts";
import { WAIT_REPORT } from "../lib/teamlead/steps/wait-report.ts";
import { TOWER_PROGRAM } from "../lib/tower/program.ts";
import type { Executable } from "./executables.ts";

/** Each executable's command table. */
export const PROGRAMS: Record<Executable, Program> = {
  drover: DROVER,
  "teamlead.sh": TEAMLEAD,
  "roster.sh": ROSTER,
  "verify-authority.sh": VERIFY_AUTHORITY,
  "compose-briefs.sh": COMPOSE_BRIEFS,
  "provision-worktree.sh": PROVISION_WORKTREE,
  "label-workspaces.sh": LABEL_WORKSPACES,
  "wait-report.sh": WAIT_REPORT,
  "herd-dispatch": DISPATCH_PROGRAM,
  "herd-tower": TOWER_PROGRAM,
  "herdr-agent-team": TEAM_PROGRAM,
};
