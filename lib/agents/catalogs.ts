import * as v from "valibot";

interface Model {
  id: string;
  default: boolean;
  label?: string;
  hidden?: boolean;
  provider?: string;
}

/** How a CLI lists its models. */
export interface Catalog {
  args: string[];
  /** The first argument is a bare word, which a version that lacks the subcommand would take for a prompt. */
  mayChat?: boolean;
  parse(output: string): Model[];
}

const CodexSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    models: v.array(
      v.object({
        slug: v.string(),
        display_name: v.optional(v.string()),
        visibility: v.optional(v.string()),
      }),
    ),
  }),
);

const below = (heading: RegExp, output: string): string => output.split(heading)[1] ?? "";

function parseCodex(output: string): Model[] {
  const parsed = v.safeParse(CodexSchema, output);
  return (parsed.success ? parsed.output.models : []).map(({ slug, display_name, visibility = "list" }) => ({
    id: slug,
    default: false,
    label: display_name,
    hidden: visibility !== "list" || undefined,
  }));
}

function parseGrok(output: string): Model[] {
  const chosen = /^\s*Default model:\s*(\S+)/im.exec(output)?.[1];
  const rows = below(/Available models:?/i, output).matchAll(/^\s*[*-] +(\S+)(.*)$/gm);
  return [...rows].map(([, id = "", rest = ""]) => ({
    id,
    default: id === chosen || /\(default\)/.test(rest),
  }));
}

function parseCursor(output: string): Model[] {
  const rows = below(/Available models:?/i, output).matchAll(/^ *(\S+) - (.+)$/gm);
  return [...rows].map(([, id = "", label = ""]) => ({
    id,
    default: /\(.*default.*\)/.test(label),
    label: label.replace(/\s*\([^(]*default.*\)/, "").trim(),
  }));
}

function parsePi(output: string): Model[] {
  const rows = below(/^provider {2,}model\b.*$/im, output).matchAll(/^(\S+) {2,}(\S+)/gm);
  return [...rows].map(([, provider, model]) => ({ id: `${provider}/${model}`, default: false, provider }));
}

function idsLike(pattern: RegExp): Catalog["parse"] {
  return (output) => [...new Set(output.match(pattern))].map((id) => ({ id, default: false }));
}

/** Claude Code has no listing command: `claude models` would start a chat. */
export const CATALOGS: Record<string, Catalog> = {
  codex: { args: ["debug", "models"], parse: parseCodex },
  cursor: { args: ["--list-models"], parse: parseCursor },
  gemini: { args: ["--list-models"], parse: idsLike(/\b(?:auto-)?gem(?:ini|ma)-\d[\w.-]*\w/g) },
  grok: { args: ["models"], mayChat: true, parse: parseGrok },
  opencode: { args: ["models"], mayChat: true, parse: idsLike(/^[\w.-]+\/\S+$/gm) },
  pi: { args: ["--list-models"], parse: parsePi },
};
