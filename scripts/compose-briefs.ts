import { main } from "../lib/cli/main.ts";
import { COMPOSE_BRIEFS } from "../lib/teamlead/steps/compose-briefs.ts";

await main(COMPOSE_BRIEFS);
