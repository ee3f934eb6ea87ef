import { oneLine } from "../../util/text.ts";

export interface Answer {
  done: string;
  plan: string;
  blocked: string;
}

/** Several times the words that were asked for. */
const CELL_LIMIT = 400;

export function cell(text: string): string {
  const line = oneLine(text);
  return line.length <= CELL_LIMIT ? line : `${line.slice(0, CELL_LIMIT).toWellFormed()}…`;
}

/** Reads the fields in any letter case and behind Markdown decoration. Other lines are ignored. */
export function parseAnswer(text: string): Answer | undefined {
  const field = (name: string): string | undefined => {
    const found = new RegExp(`^[ \\t>#*_\`-]*${name}[*_\`]*[:：][*_\`]*(.*)$`, "im").exec(text)?.[1];
    return found === undefined ? undefined : cell(found);
  };
  const [done, plan, blocked] = ["done", "plan", "blocked"].map(field);
  if (done === undefined || plan === undefined || blocked === undefined) return undefined;
  return { done, plan, blocked };
}
