const MASK = "[redacted]";

const TOKENS = [
  /gh[pousr]_[A-Za-z0-9]{20,}/g,
  /github_pat_\w{20,}/g,
  /\bsk-[\w-]{16,}/g,
  /AKIA[A-Z0-9]{12,}/g,
  /(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]+/g,
];

/** Each keeps its first group, which names the value that is masked. */
const NAMED_VALUES = [
  /(authorization\\?["']?\s*[:=]\s*\\?["']?)[^"'\\,}\n]+/gi,
  /(bearer\s+)[\w.~+/=-]{8,}/gi,
  /(:\/\/[^\s:@/]{1,100}:)[^\s@/]{1,200}(?=@)/g,
  /((?:key|token|password|passwd|secret)[\w-]{0,40}\\?["']?[:=] ?\\?["']?)[^\s"'\\,[{}\]]+/gi,
];

/** Masks whatever has the shape of a credential. */
export function redact(text: string): string {
  const masked = TOKENS.reduce((result, shape) => result.replace(shape, MASK), text);
  return NAMED_VALUES.reduce((result, shape) => result.replace(shape, `$1${MASK}`), masked);
}
