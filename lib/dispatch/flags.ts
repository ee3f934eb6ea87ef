import { statSync } from "node:fs";
import { Fault } from "../cli/fault.ts";
import { readText } from "../cli/input.ts";
import { optional, text, type Values } from "../cli/options.ts";
import { canonical } from "../cli/paths.ts";

export const CWD = optional(text("DIR", "The folder to work in, if not the current one"));

export const MESSAGE = {
  message: optional(text("TEXT", "What to say; - reads standard input")),
  "message-file": optional(text("FILE", "A file that holds what to say; it wins over --message")),
};

export function folderOf(typed = "."): string {
  const folder = canonical(typed);
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder;
  throw new Fault("no_such_folder", `--cwd "${typed}" is not a folder`, {
    next: "Give a folder that exists",
  });
}

export function messageOf({ message, "message-file": file }: Values<typeof MESSAGE>): string {
  const path = file ?? (message === "-" ? "-" : undefined);
  const said = path ? readText(path, { what: "message file", code: "bad_message_file" }) : message;
  if (said?.trim()) return said;
  throw new Fault("message_missing", path ? `The message in "${path}" is empty` : "There is no message", {
    next: "Give --message TEXT or --message-file FILE",
  });
}
