import { type Program, script } from "../../cli/command.ts";
import { positional, text } from "../../cli/options.ts";
import { STEP_EXITS } from "../lead.ts";
import { authorityOf, authorityValues } from "./authority.ts";

const ASK =
  "Ask the operator for permission that names this repository and each kind of write, and pass their words on as EXTERNAL_PERMISSION. Without it, use `values` as they are: the round is read-only";

export const VERIFY_AUTHORITY: Program = script({
  name: "verify-authority.sh",
  summary: "Say whether the operator owns a GitHub repository. Write permission is not ownership.",
  options: { "owner/repo": positional(text("SLUG", "The repository, as GitHub names it")) },
  notes:
    "An admin of the owning organisation counts as owner. GH_BIN names another gh.\nExit 0: answered; read `authorized`. 1: bad arguments, or gh is missing or logged out. 2: GitHub could not answer.",
  exits: STEP_EXITS,
  async run(flags) {
    const authority = await authorityOf(flags["owner/repo"]);
    const next = authority.authorized ? undefined : ASK;
    return { json: { ...authority, values: authorityValues(authority), next } };
  },
});
