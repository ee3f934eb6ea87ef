import { join } from "node:path";
import * as v from "valibot";
import { xdg } from "../../util/paths.ts";
import { idsLike } from "../catalog.ts";
import { readCliSettings } from "../key-bindings.ts";
import type { Frame, Profile } from "../profile.ts";
import { unboxed } from "../rows.ts";
import { opencodeJournal } from "./opencode-journal.ts";

const GUTTER = /^ *┃/;
const BOTTOM = /^ *╹▀{8,}/;
/** The caption names the agent and the model. In shell mode it does not, and text would run as a command. */
const FRAME: Frame = {
  top: /^(?! *┃(?:$| {2}))/,
  bottom: BOTTOM,
  prompt: GUTTER,
  gutter: GUTTER,
  caption: /·/,
  centred: true,
};
const END_OF_TURN = /^ {5}▣ /;
/** A turn that ended well has its duration after the model's name. */
const UNTIMED_END = /^ {5}▣ [^·]+·[^·]+$/;

/**
 * Prompts, tools' output and errors are blocks in the same gutter, and only their colour differs. An error is
 * the last block of a turn that has no duration, unless that block is the turn's prompt or a command.
 */
function findError(transcript: string[]): string | undefined {
  const end = transcript.findLastIndex(Boolean);
  if (!UNTIMED_END.test(transcript[end] ?? "")) return undefined;
  const before = transcript.slice(0, end);
  const turn = before.slice(before.findLastIndex((row) => END_OF_TURN.test(row)) + 1);
  const blocks = turn
    .join("\n")
    .split(/\n{2,}/)
    .map((block) => block.trim())
    .filter(Boolean);
  const last = blocks.length > 1 ? (blocks.at(-1) ?? "") : "";
  const words = GUTTER.test(last) ? last.split("\n").map(unboxed).join(" ").trim() : "";
  return /^[^$#←→]/.test(words) ? words : undefined;
}

const BindingsSchema = v.object({
  keybinds: v.object({ input_submit: v.union([v.string(), v.array(v.string())]) }),
});

/** The project's settings win over the user's, which are not in the folder that holds the sign-in. */
function submitBindings(_: string, cwd: string): string[] {
  const folders = [join(cwd, ".opencode"), cwd, xdg("CONFIG", "opencode")];
  const files = folders.flatMap((folder) => [join(folder, "tui.jsonc"), join(folder, "tui.json")]);
  const own = files.map((file) => readCliSettings(file, BindingsSchema)?.keybinds.input_submit).find(Boolean);
  return [own ?? []].flat().flatMap((keys) => keys.split(","));
}

export const opencode: Profile = {
  kind: "opencode",
  checked: true,
  testedVersion: "1.19.5",
  configFolder: { variable: "XDG_DATA_HOME", below: "opencode", inHome: ".local/share/opencode" },
  journal: opencodeJournal,
  screen: {
    // In a short pane, the start screen draws the folder's path over the bottom edge.
    frames: [FRAME, { ...FRAME, bottom: /^ {2}[~/]\S/ }],
    placeholder: /^Ask anything(?:…|\.\.\.)(?: ".*")?$/,
    mainColumn: BOTTOM,
    margin: /(?<= )█$/,
    prompt: /^ {2}┃ {2}\S/,
    reply: /^ {5}[^\s▣]/,
    unmarkedReplies: true,
    notice: END_OF_TURN,
    workingHint: /^ +(?:[■⬝]{4}|\[⋯\])|esc (?:again to )?interrupt/,
    findError,
    overlay:
      /^ *┃ {2}(?:△ Permission required|.*enter (?:submit|confirm|toggle) {2}esc dismiss)|\w {10,}esc(?: {2}|$)/,
    banner: /▀▀▀▀ █▀▀▀ ▀▀▀▀/,
    chrome: /^ {2}┃/,
  },
  catalog: { args: ["models"], mayChat: true, parse: idsLike(/^[\w.-]+\/\S+$/gm) },
  clearCommand: "/new",
  // Its own limit is 150 UTF-16 units, and a character can take two.
  maxPasteLength: 75,
  submitBindings,
  commandsTakeEnter: true,
  // There is no key for a message in mid-turn: on an approval dialog, Enter would approve.
  clearComposerKeys: ["ctrl+e", "ctrl+u"],
  cancelKey: "esc",
  interruptKeys: ["esc", "esc"],
  launch: {
    executable: "opencode",
    flags: {
      permission: ["--auto"],
      model: ["-m", "--model"],
      conversation: ["-s", "--session", "-c", "--continue", "--fork"],
      withValue: ["-m", "--model", "--agent"],
    },
    entrusted: {
      flags: ["--auto"],
      means: "tools run without asking, unless opencode's own settings deny them",
    },
    prompts: "tools, and paths outside the folder, prompt as opencode's own settings say",
    model: (id) => ["--model", id],
    effortHint: "opencode has it as the model's variant, in its own settings",
    resume: (session) => ["--session", session],
  },
};
