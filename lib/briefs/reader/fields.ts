import { anyOf, describe, type Line, SEEN, saysOnly, withoutMarkup } from "./lines.ts";
import { WARNING_SIGN } from "./prose.ts";

type Verdict = "pass" | "fail" | "blocked";

/** A field that is missing or ambiguous is undefined, and the report's problems say why. */
export interface Fields {
  role: string | undefined;
  /** A capital letter, or a word in lower case. */
  mode: string | undefined;
  branch: string | undefined;
  /** In lower case, perhaps abbreviated, or the word `none`. */
  sha: string | undefined;
  verdict: Verdict | undefined;
}

/** One statement of a field. `confirmed` is how an author answers a question about its prose. */
export interface Stated {
  name: keyof Fields | "confirmed";
  value: string;
  line: Line;
}

const FIELD =
  /^(?:(?:commit |head )?(role|mode|branch|sha|confirmed)|(?:\w+ ){0,2}(verdict))(?: ?[:=]\s*(.*)|)$/i;

/** All that may follow the word "pass". Anything else could be a condition. */
const PLAIN_GLOSS = anyOf(
  [
    "(?:no|nothing|none|0|zero|without)(?: is)?(?: (?:blocking|blockers?|findings?|issues?|advisories|or|advisory|found))+",
    "(?:with )?(?:\\d+ |one |two |three |only )?(?:minor )?(?:advisory|advisories|non-?blocking)(?: (?:findings?|notes?))?(?: only)?",
    "(?:all|every)(?: \\d+)?(?: acceptance)? (?:criteria|criterion|gates|tests)(?: are| is)? (?:met|green|pass(?:ed)?)",
    "ready to merge|approved?|lgtm|and",
  ],
  "g",
);

/** The fields that a line states. An empty value means that it is on the next line. */
export function fieldsIn(line: Line): Stated[] {
  const { cells, text } = line;
  const row =
    cells.length === 2 ? [`${cells[0]?.replace(/:$/, "")}: ${cells[1]?.slice(0, SEEN)}`] : undefined;
  // Several fields may share a line. What follows a separator and is no field belongs to the field before it.
  return (row ?? text.split(/ [|·] (?=(?:role|mode|branch|sha|verdict) ?[:=])/i)).flatMap(
    (part): Stated[] => {
      const [, name, verdict, value = ""] = FIELD.exec(part.trim()) ?? [];
      const found = (name ?? verdict)?.toLowerCase() as Stated["name"] | undefined;
      return found ? [{ name: found, value: withoutMarkup(value), line }] : [];
    },
  );
}

/** Two spellings of one commit, the shorter of them abbreviated. */
export function sameCommit(a: string, b: string): boolean {
  return a.startsWith(b) || b.startsWith(a);
}

export function verdictOf(value: string): Verdict | undefined {
  const [, word, gloss = ""] = /^\[?(pass|fail|blocked)(?:ed|es|s)?\b(.*)$/.exec(value.toLowerCase()) ?? [];
  return word === "pass" && !saysOnly(gloss, PLAIN_GLOSS) ? undefined : (word as Verdict | undefined);
}

function shaOf(value: string): string | undefined {
  const shas = value.toLowerCase().match(/\b[0-9a-f]{7,64}\b/g) ?? [];
  if (shas.length === 0) return /^(?:none|n\/a)\b/i.test(value) ? "none" : undefined;
  const longest = shas.reduce((a, b) => (b.length > a.length ? b : a));
  return shas.every((sha) => longest.startsWith(sha)) ? longest : undefined;
}

function modeOf(value: string): string | undefined {
  const word = /^(?:mode )?([a-z]+)\b(?! ?(?:\/|,|or\b|and\b))/i.exec(value)?.[1];
  return word?.length === 1 ? word.toUpperCase() : word?.toLowerCase();
}

interface Form {
  title: string;
  wanted: string;
  read(value: string): string | undefined;
}

const FORMS: Record<keyof Fields, Form> = {
  role: { title: "Role", wanted: "a role", read: (value) => /^[a-z]+/.exec(value.toLowerCase())?.[0] },
  mode: { title: "Mode", wanted: "one mode", read: modeOf },
  branch: { title: "Branch", wanted: "a branch", read: (value) => /[^\s"'<>]*[^\s"'<>.,]/.exec(value)?.[0] },
  sha: { title: "SHA", wanted: "one commit, in 7 or more hex digits", read: shaOf },
  verdict: { title: "Verdict", wanted: "plainly pass, fail or blocked", read: verdictOf },
};

/** Whether the line has a warning sign or a footnote's star. Either qualifies a pass, but is stripped as markup. */
function isMarked({ raw }: Line): boolean {
  return WARNING_SIGN.test(raw) || /^[^*]*\w\*\s*$/.test(raw.slice(1, SEEN));
}

function settle(field: string, { title, wanted, read }: Form, given: Stated[]): [string?, string?] {
  if (given.length === 0) return [undefined, `It has no "${title}:" line`];
  const readings = given.map(({ value }) => read(value));
  const unread = given.find(({ line }, at) => !readings[at] || (readings[at] === "pass" && isMarked(line)));
  if (unread) return [undefined, describe({ ...unread, advice: `its ${title} is not ${wanted}` })];
  const [first = ""] = readings.toSorted((a = "", b = "") => b.length - a.length);
  const at = readings.findIndex((each = "") => !(field === "sha" ? first.startsWith(each) : first === each));
  const other = given[at];
  const advice = `it gives ${title} twice, as "${first}" and as "${readings[at]}"`;
  return other ? [undefined, describe({ ...other, advice })] : [first];
}

/** Gives each field's one value, and a problem for each field that has none. */
export function settleFields(stated: Stated[]): { fields: Fields; problems: string[] } {
  const settled = Object.entries(FORMS).map(([field, form]) => {
    const given = stated.filter(({ name }) => name === field);
    const [value, problem] = settle(field, form, given);
    return { field, value, problem };
  });
  return {
    fields: Object.fromEntries(settled.map(({ field, value }) => [field, value])) as unknown as Fields,
    problems: settled.flatMap(({ problem }) => problem ?? []),
  };
}
