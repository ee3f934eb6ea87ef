import { main } from "../lib/cli/main.ts";
import { PROVISION_WORKTREE } from "../lib/teamlead/steps/provision-worktree.ts";

await main(PROVISION_WORKTREE);
