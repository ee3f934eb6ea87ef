const MASK = "[redacted]";

/** Tokens that secretlint's rules lack, or know only at one exact length. */
const TOKENS = [
  /\b(?:gh[pousr]|github_pat|npm|[sr]k_(?:live|test)|whsec)_(?:[A-Za-z\d]{16}|\w*\d\w{16})\w*/g,
  /\b(?:sk|xox[a-z])-(?=[\w-]*[A-Z\d])[\w-]{16,}/g,
  /\b(?:AKIA|ASIA)[A-Z\d]{12,}|\bAIza[\w-]{20,}/g,
  /(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]+/g,
  // A log may stop before the key does.
  /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.{0,16000}?-----END [A-Z ]*-----|(?:\s+[\w+/=]{16,})*)/gs,
];

const SECRET_NAME = "(?:key|token|password|passwd|secret)(?:[_-](?:id|base))?";

/** Each keeps its first group, which names the value that is masked. */
const NAMED_VALUES = [
  /(authorization\\?["']?\s*[:=]\s*\\?["']?)(?=(?:basic|bearer|token) |[\w.~+/=-]{16})[^"'\\,}\n]+/gi,
  /(bearer\s+)(?=[a-z]*[\d._-])[\w.~+/=-]{8,}/gi,
  /(:\/\/[^\s:@/]{0,100}:)[^\s@/]{1,200}(?=@)/g,
  // An environment variable, as in DB_PASSWORD=letmein.
  new RegExp(`(${SECRET_NAME.toUpperCase()}=\\\\?["']?)[^\\s"'\\\\$]+`, "g"),
  // A field of a JSON document. A plain "key" is as often a name as a secret.
  /((?:api[_-]?key|token|password|passwd|secret)\\?["']: ?\\?["'])[^"'\\\n]+/gi,
  // Elsewhere only a value with letters and digits, so that "Unexpected token: return" stays readable.
  new RegExp(
    `(${SECRET_NAME}\\\\?["']? ?[:=] ?\\\\?["']?)(?=[\\w+/=-]*\\d)(?=[\\w+/=-]*[a-z])[\\w.+/=!@#$%^&*-]{7,}`,
    "gi",
  ),
];

/** Of secretlint's rules, this one reads comments that turn the others off, which a log must not be able to do. */
const DISABLING_RULE = "@secretlint/secretlint-rule-filter-comments";

function foundBySecretlint(content: string): string[] {
  // Loaded on first use, because most commands mask nothing.
  const { rules } = require("@secretlint/secretlint-rule-preset-recommend");
  const found: string[] = [];
  const context = {
    createTranslator: () => () => "",
    report: ({ range }: { range: [number, number] }) => found.push(content.slice(...range)),
  };
  for (const rule of rules) if (rule.meta.id !== DISABLING_RULE) rule.create(context, {}).file({ content });
  return found;
}

function maskEach(text: string, secrets: string[]): string {
  const longestFirst = [...new Set(secrets)].filter(Boolean).sort((a, b) => b.length - a.length);
  return longestFirst.reduce((result, secret) => result.replaceAll(secret, MASK), text);
}

/** Masks whatever has the shape of a credential, and each of the values that are known to be `secrets`. */
export function redact(text: string, secrets: string[] = []): string {
  const tokens = TOKENS.reduce((result, shape) => result.replace(shape, MASK), text);
  const named = NAMED_VALUES.reduce(
    (result, shape) => result.replace(shape, `$1${MASK}`),
    maskEach(tokens, secrets),
  );
  return maskEach(named, foundBySecretlint(named));
}

const SETTING =
  /^[\s"'#]*(?:export\s+)?([^\s"'=:]+)["']?\s*[=:]\s*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*?)(?:\s+#.*|,)?\s*$)/;
/** Words, numbers and local addresses: masking "production" or "3000" would only make a log hard to read. */
const ORDINARY = /^(?:.{0,7}|[a-z]{1,12}|[\d.]{1,11}|(?:\w+:\/\/)?(?:localhost|127\.0\.0\.1)[\d:/]*)$/i;

/** The values in a `.env` file, or in settings of a like form (JSON, YAML, TOML, INI), that a log must not show. */
export function secretValuesIn(file: string): string[] {
  return file.split(/\r?\n|(?<=[{,])(?=\s*")/).flatMap((line) => {
    const [, name = "", ...values] = SETTING.exec(line) ?? [];
    const value = values.find(Boolean) ?? "";
    const isSecret = /key|token|pass|secret|pwd/i.test(name)
      ? /^(?!true$|false$).{4}/.test(value)
      : !ORDINARY.test(value);
    return [
      ...(isSecret ? [value, ...value.split("\\n").filter((part) => part.length >= 16)] : []),
      // The password in an address, the last value of a line such as .npmrc has, and a line that is one token.
      ...(line.match(/(?<=:\/\/[^\s:@/]*:)[^\s@/]{4,}(?=@)|(?<=^\s*|=)[\w+/.-]{16,}=*(?=["']?\s*$)/g) ?? []),
    ];
  });
}
