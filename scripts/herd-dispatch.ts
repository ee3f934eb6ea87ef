import { main } from "../lib/cli/main.ts";
import { DISPATCH_PROGRAM } from "../lib/dispatch/program.ts";

await main(DISPATCH_PROGRAM);
