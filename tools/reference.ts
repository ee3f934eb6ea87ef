import { join } from "node:path";
import type { Command, Program } from "../lib/cli/command.ts";
import { explain, spell, synopsis } from "../lib/cli/help.ts";
import { SHARED_COMMANDS } from "../lib/verbs/commands.ts";
import { EXECUTABLES, NAMES, ROOT } from "./executables.ts";
import { PROGRAMS } from "./programs.ts";

export const REFERENCE: string = join(ROOT, "docs/commands.md");

const COMMON_FROM = 4;

const INTRODUCTION = `# Commands

\`make reference\` writes this page from the command tables, which also give each command's \`--help\`. Every executable takes \`--version\`. A flag whose value is \`SECONDS\` or \`MS\` also takes \`90s\` or \`15m\`. Errors are listed in [Troubleshooting](troubleshooting.md).`;

/** Help is plain text, in which Markdown would take `<name>` for a tag. */
const prose = (text: string): string =>
  text.replace(/`[^`]*`|</g, (found) => (found === "<" ? "\\<" : found));
const row = (...cells: string[]): string =>
  `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const fenced = (text: string): string => `\`\`\`text\n${text}\n\`\`\``;

const table = (heads: string[], rows: string[]): string[] =>
  rows.length > 0 ? [[row(...heads), row(...heads.map(() => "---")), ...rows].join("\n")] : [];

function argumentsOf({ options }: Command): { name: string; line: string; isFlag: boolean }[] {
  return Object.entries(options).map(([name, option]) => ({
    name,
    line: row(`\`${spell(name, option)}\``, prose(explain(option))),
    isFlag: !option.positional,
  }));
}

/** The rows of the flags that several verbs take with one meaning. */
function commonRows(commands: Command[]): string[] {
  const flags = commands.flatMap(argumentsOf).filter(({ isFlag }) => isFlag);
  const byName = Map.groupBy(flags, ({ name }) => name).values();
  return [...byName].flatMap((uses) => {
    const byMeaning = [...Map.groupBy(uses, ({ line }) => line)];
    return byMeaning.find(([, same]) => same.length >= COMMON_FROM)?.[0] ?? [];
  });
}

function usage(program: Program, command: Command, common: string[]): string[] {
  const { own = [], shared } = Object.groupBy(argumentsOf(command), ({ line }) =>
    common.includes(line) ? "shared" : "own",
  );
  return [
    ...(command.name ? [`### ${command.name}`, prose(command.summary)] : []),
    fenced(synopsis(program, command)),
    ...table(
      ["Argument", "Meaning"],
      own.map(({ line }) => line),
    ),
    ...(shared ? [`Common flags: ${shared.map(({ name }) => `\`--${name}\``).join(", ")}.`] : []),
    ...(command.notes?.split("\n").filter(Boolean).map(prose) ?? []),
  ];
}

function verbs(program: Program, commands: Command[]): string[] {
  const shown = commands.filter(({ hidden }) => !hidden);
  const common = commonRows(shown);
  return [
    ...table(["Common flag", "Meaning"], common),
    ...shown.flatMap((each) => usage(program, each, common)),
  ];
}

export function renderReference(): string {
  const contents = NAMES.map((name) =>
    row(
      `[\`${name}\`](#${name.replace(".", "")})`,
      EXECUTABLES[name].map((folder) => `\`${folder}/\``).join(", ") || "None: it is in `bin/`",
    ),
  );
  const programs = Object.values(PROGRAMS);
  const sections = programs.flatMap((program) => [
    `## ${program.name}`,
    prose(program.summary),
    ...verbs(
      program,
      program.commands.filter((command) => !SHARED_COMMANDS.includes(command)),
    ),
  ]);
  const sharing = programs.filter(({ commands }) => commands.some((each) => SHARED_COMMANDS.includes(each)));
  const blocks = [
    INTRODUCTION,
    ...table(["Executable", "Folder under `skills/`"], contents),
    ...sections,
    "## Shared verbs",
    `These are the same in ${sharing.map(({ name }) => `\`${name}\``).join(", ")}.`,
    ...verbs(PROGRAMS["teamlead.sh"], SHARED_COMMANDS),
  ];
  return `${blocks.join("\n\n")}\n`;
}
