import { main } from "../lib/cli/main.ts";
import { VERIFY_AUTHORITY } from "../lib/teamlead/steps/verify-authority.ts";

await main(VERIFY_AUTHORITY);
