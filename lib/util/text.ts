const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;

/** Text that is safe for a terminal: no escapes, and no control bytes but newline and tab. */
export function plain(text: string): string {
  return text.replace(ESCAPES, "").replace(/\r\n?/g, "\n").replace(CONTROLS, "");
}

export function oneLine(text: string): string {
  return plain(text).replace(/\s+/g, " ").trim();
}

/** For comparing text that a terminal program has wrapped as it pleased. */
export function unspaced(text: string): string {
  return text.replace(/\s+/g, "").normalize("NFC");
}

export function head(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit).toWellFormed()}\n[cut: ${text.length - limit} more characters]`;
}

export function tail(text: string, limit: number): string {
  return text.length <= limit ? text : `…${text.slice(1 - limit).toWellFormed()}`;
}

export function digest(...parts: string[]): string {
  return Bun.CryptoHasher.hash("sha256", parts.join("\0"), "hex").slice(0, 16);
}

export function isoSeconds(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
}
