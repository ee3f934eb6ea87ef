import { main } from "../lib/cli/main.ts";
import { TEAM_PROGRAM } from "../lib/team/program.ts";

await main(TEAM_PROGRAM);
