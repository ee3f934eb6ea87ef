import { main } from "../lib/cli/main.ts";
import { PROGRAM } from "../lib/team/program.ts";

await main(PROGRAM);
