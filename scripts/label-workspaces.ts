import { main } from "../lib/cli/main.ts";
import { LABEL_WORKSPACES } from "../lib/teamlead/steps/label-workspaces.ts";

await main(LABEL_WORKSPACES);
