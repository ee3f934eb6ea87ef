import { Fault } from "../util/fault.ts";
import { readText } from "../util/input.ts";
import { type Option, optional, text, type Values } from "./options.ts";

export const MESSAGE: Record<"message" | "message-file", Option<string | undefined>> = {
  message: optional(text("TEXT", "What to say; - reads standard input")),
  "message-file": optional(text("FILE", "A file that holds what to say; it wins over --message")),
};

export function messageIn({ message, "message-file": file }: Values<typeof MESSAGE>): string {
  const path = file ?? (message === "-" ? "-" : undefined);
  const said = path ? readText(path, { what: "message file", code: "bad_message_file" }) : message;
  if (said?.trim()) return said;
  throw new Fault("message_missing", path ? `The message in "${path}" is empty` : "There is no message", {
    next: "Give --message TEXT or --message-file FILE",
  });
}
