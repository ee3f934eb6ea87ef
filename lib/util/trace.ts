import { print } from "./output.ts";
import { redact } from "./redact.ts";
import { plain } from "./text.ts";

const FIELD_BYTES = 2048;

let enabled = !["", "0"].includes(process.env.TEAMLEAD_TRACE ?? "");

export function enableTrace(): void {
  enabled = true;
}

/** Redacts before it cuts, so that half a token cannot slip through. */
function traceField(text: string): string {
  const bytes = Buffer.from(redact(plain(text)));
  const dropped = bytes.length - FIELD_BYTES;
  return dropped > 0 ? `${bytes.subarray(0, FIELD_BYTES)} [truncated ${dropped} bytes]` : String(bytes);
}

export function trace(label: string, field: string): void {
  if (enabled) print(2, `${label} ${traceField(field)}`);
}
