import { main } from "../lib/cli/main.ts";
import { TEAMLEAD } from "../lib/teamlead/program.ts";

await main(TEAMLEAD);
