import { main } from "../lib/cli/main.ts";
import { ROSTER } from "../lib/teamlead/steps/roster.ts";

await main(ROSTER);
