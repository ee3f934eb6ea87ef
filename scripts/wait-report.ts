import { main } from "../lib/cli/main.ts";
import { WAIT_REPORT } from "../lib/teamlead/steps/wait-report.ts";

await main(WAIT_REPORT);
