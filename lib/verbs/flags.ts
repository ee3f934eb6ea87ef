import { defaulted, duration, matching, type Option, optional, text, toggle, words } from "../cli/options.ts";
import { DEFAULT_WAIT_MS } from "../crew/mod.ts";

export const CWD = optional(text("DIR", "The folder to work in, if not the current one"));
export const DEFAULT_WAIT = `${DEFAULT_WAIT_MS / 1000}s`;
export const TIMEOUT = defaulted(duration("ms", "How long to wait"), DEFAULT_WAIT);

export const UNCHECKED = toggle(
  "Type it without recognising the composer, when the CLI's screen has changed",
);

export const CONFIRM_PANES = toggle(
  "The user confirms that a pane with a worker's old id, kind and directory is that worker's",
);

export const PREFERENCES = {
  model: optional(text("ID", "The model, if not the CLI's own default")),
  effort: optional(text("LEVEL", "The reasoning effort, for claude, codex and pi")),
  args: optional(words("More arguments for the CLI, split as a shell would")),
};

export const REPEAT_OPTIONS: { id: Option<string | undefined>; resend: Option<boolean> } = {
  id: optional(
    matching(
      "ID",
      /^[\w.:-]{1,64}$/,
      "up to 64 letters, digits and . : _ -",
      "Commands with one id are sent once between them",
    ),
  ),
  resend: toggle("Send again although an unconfirmed earlier try may have arrived"),
};
