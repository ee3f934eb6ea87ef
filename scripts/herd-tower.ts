import { main } from "../lib/cli/main.ts";
import { TOWER_PROGRAM } from "../lib/tower/program.ts";

await main(TOWER_PROGRAM);
