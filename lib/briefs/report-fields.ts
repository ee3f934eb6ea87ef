import { type Line, undressed } from "./report-lines.ts";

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

export type FieldName = keyof Fields;
export type Stated = [name: FieldName, value: string];

const FIELD = /^(?:commit |head |final |overall )?(role|mode|branch|sha|verdict)(?: ?[:=]\s*(.*)|)$/i;
const HEDGE = /\b(?:fail|blocked|if|unless|once|after|not|but|pending|provided|assuming|or)\b|\?|~~/i;

/** The fields that a line states. An empty value means that it is on the next line. */
export function fieldsIn(line: Line): Stated[] {
  const { cells, text } = line;
  const row = cells.length === 2 ? [`${cells[0]?.replace(/:$/, "")}: ${cells[1]?.slice(0, 400)}`] : undefined;
  return (row ?? text.split(/ [|·] /)).flatMap((part): Stated[] => {
    const [, name, value = ""] = FIELD.exec(part.trim()) ?? [];
    return name ? [[name.toLowerCase() as FieldName, undressed(value)]] : [];
  });
}

/** Two spellings of one commit, the shorter of them abbreviated. */
export function sameCommit(a: string, b: string): boolean {
  return a.startsWith(b) || b.startsWith(a);
}

function verdictOf(value: string): Verdict | undefined {
  const [, word, rest = ""] = /^\[?(pass|fail|blocked)(?:ed|es|s)?\b(.*)$/.exec(value.toLowerCase()) ?? [];
  return word === "pass" && HEDGE.test(rest) ? undefined : (word as Verdict | undefined);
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

const FORMS: Record<FieldName, { title: string; wanted: string; read(value: string): string | undefined }> = {
  role: { title: "Role", wanted: "a role", read: (value) => /^[a-z]+/.exec(value.toLowerCase())?.[0] },
  mode: { title: "Mode", wanted: "one mode", read: modeOf },
  branch: { title: "Branch", wanted: "a branch", read: (value) => /[^\s"'<>]*[^\s"'<>.,]/.exec(value)?.[0] },
  sha: { title: "SHA", wanted: "one commit, in 7 or more hex digits", read: shaOf },
  verdict: { title: "Verdict", wanted: "plainly pass, fail or blocked", read: verdictOf },
};

export function settleFields(stated: Stated[]): { fields: Fields; problems: string[] } {
  const problems: string[] = [];
  const entries = Object.entries(FORMS).map(([field, { title, wanted, read }]) => {
    const values = stated.flatMap(([name, value]) => (name === field ? value : []));
    const readings = values.map(read);
    const [first = ""] = readings.toSorted((a = "", b = "") => b.length - a.length);
    const other = readings.findIndex(
      (each = "") => !(field === "sha" ? first.startsWith(each) : first === each),
    );
    const unread = values[readings.indexOf(undefined)];
    if (values.length === 0) problems.push(`It has no "${title}:" line`);
    else if (unread !== undefined)
      problems.push(`Its ${title} is "${unread.slice(0, 100)}", which is not ${wanted}`);
    else if (other >= 0) problems.push(`It gives ${title} twice, as "${first}" and as "${readings[other]}"`);
    else return [field, first];
    return [field, undefined];
  });
  return { fields: Object.fromEntries(entries), problems };
}
