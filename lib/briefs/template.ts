/** `{{NAME}}` is a value. `{{#NAME=a,b}}` ... `{{/NAME}}`, each on a line of its own, keeps the lines between. */
const PLACEHOLDER = /\{\{([A-Z0-9_]+)\}\}/g;
const OPENING = /^\{\{#([A-Z0-9_]+)(?:=([^}]+))?\}\}$/;
const CLOSING = /^\{\{\/([A-Z0-9_]+)\}\}$/;

export interface Filled {
  text: string;
  /** Placeholders, in the lines that were kept, that have no value. */
  unfilled: string[];
  /** Why the template could not be scanned. */
  malformed?: string;
}

export function namesIn(template: string): string[] {
  return [...template.matchAll(/\{\{#?([A-Z0-9_]+)[=}]/g)].flatMap(([, name]) => name ?? []);
}

/** Fills a template in one pass, so a value that looks like a placeholder stays text. */
export function fill(template: string, values: Record<string, string>): Filled {
  const open: { name: string; keeps: boolean }[] = [];
  const kept: string[] = [];
  for (const line of template.split("\n")) {
    const [, opens, wanted] = OPENING.exec(line.trim()) ?? [];
    const [, closes] = CLOSING.exec(line.trim()) ?? [];
    if (opens) {
      const value = values[opens] ?? "";
      open.push({ name: opens, keeps: wanted ? wanted.split(",").includes(value) : value !== "" });
    } else if (closes) {
      if (open.pop()?.name !== closes)
        return { text: "", unfilled: [], malformed: `{{/${closes}}} closes nothing` };
    } else if (open.every(({ keeps }) => keeps)) kept.push(line);
  }
  const unfilled = new Set<string>();
  const text = kept.join("\n").replace(PLACEHOLDER, (whole, name: string) => {
    if (values[name] === undefined) unfilled.add(name);
    return values[name] ?? whole;
  });
  return { text, unfilled: [...unfilled], malformed: open[0] && `{{#${open[0].name}}} is never closed` };
}
