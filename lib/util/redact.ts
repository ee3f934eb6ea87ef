const MASK = "[redacted]";

/** How services start their tokens. A library of such rules would add 19 MB to each executable. */
const PREFIXES =
  `gh[pousr]_ github_pat_ gl(?:pat|dt|rt|ptt|cbt|ft|oas|soat|agent)- npm_ pypi- dckr_pat_ rubygems_
  sk- gsk_ xai- hf_ r8_ pplx- xox[a-z]- xapp- [sr]k_(?:live|test)_ whsec_ shp(?:at|ss|ca|pa)_ sq0(?:atp|csp)- SG\\.
  lin_api_ ntn_ figd_ glc_ glsa_ ops_ hv[sbr]\\. vc[pciark]_ do[opr]_v1_ dp\\.(?:pt|st)\\. sbp_ sntry[su]_ dapi
  GOCSPX- ya29\\. AGE-SECRET-KEY-`.split(/\s+/);

const TOKENS = [
  // Sixteen letters and digits in a row, or a mix of both, set a token apart from a name like npm_config_registry.
  new RegExp(
    `\\b(?:${PREFIXES.join("|")})(?=[\\w.-]{0,80}(?:[A-Za-z\\d]{16}|[A-Z]\\w*\\d|\\d\\w*[A-Z]|\\d{8}))[\\w-]{16}[\\w.+/=-]*`,
    "g",
  ),
  /(?<=hooks\.slack\.com\/services\/)[\w/]+/g,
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

function maskEach(text: string, secrets: string[]): string {
  const longestFirst = [...new Set(secrets)].filter(Boolean).sort((a, b) => b.length - a.length);
  return longestFirst.reduce((result, secret) => result.replaceAll(secret, MASK), text);
}

/** Masks whatever has the shape of a credential, and each of the values that are known to be `secrets`. */
export function redact(text: string, secrets: string[] = []): string {
  const tokens = TOKENS.reduce((result, shape) => result.replace(shape, MASK), text);
  return NAMED_VALUES.reduce(
    (result, shape) => result.replace(shape, `$1${MASK}`),
    maskEach(tokens, secrets),
  );
}

/** Longer than a private key on one line. It bounds the time that the patterns take. */
const LONGEST_SETTING = 8000;
const SETTING =
  /^[\s"'#]*(?:export\s+)?([^\s"'=:]+)["']?\s*[=:]\s*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*?)(?:\s+#.*|,)?\s*$)/;
/** Words, numbers and local addresses: masking "production" or "3000" would only make a log hard to read. */
const ORDINARY = /^(?:.{0,7}|[a-z]{1,12}|[\d.]{1,11}|(?:\w+:\/\/)?(?:localhost|127\.0\.0\.1)[\d:/]*)$/i;

/** The values in a `.env` file, or in settings of a like form (JSON, YAML, TOML, INI), that a log must not show. */
export function secretValuesIn(file: string): string[] {
  return file.split(/\r?\n|(?<=[{,])(?=\s*")/).flatMap((whole) => {
    const line = whole.slice(0, LONGEST_SETTING);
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
