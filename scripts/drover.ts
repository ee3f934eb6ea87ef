import { main } from "../lib/cli/main.ts";
import { installedPath } from "../lib/drover/installed.ts";
import { DROVER } from "../lib/drover/program.ts";
import { printCommandsOf } from "../lib/util/shell.ts";

printCommandsOf(installedPath("skills/herdr-teamlead/teamlead.sh"));
await main(DROVER);
