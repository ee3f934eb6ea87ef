import type { Command, Program } from "./command.ts";
import type { Option } from "./options.ts";
import { titleOf } from "./parse.ts";

export function spell(name: string, option: Option): string {
  const form = option.positional ? `<${name}>` : `--${name}${option.value ? ` ${option.value}` : ""}`;
  return option.repeats ? `${form}...` : form;
}

export function explain(option: Option): string {
  return option.fallback ? `${option.help} (default: ${option.fallback})` : option.help;
}

export function synopsis(program: Program, command: Command): string {
  const entries = Object.entries(command.options);
  const shown = entries.filter(([, option]) => option.positional || !option.optional);
  const words = shown.map(([name, option]) =>
    option.optional ? `[${spell(name, option)}]` : spell(name, option),
  );
  return [titleOf(program, command), ...words, ...(shown.length < entries.length ? ["[flags]"] : [])].join(
    " ",
  );
}

function columns(rows: [string, string][]): string {
  const width = Math.max(0, ...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join("\n");
}

export function helpFor(program: Program, command: Command | undefined): string {
  if (!command) {
    const verbs = program.commands.filter(({ hidden }) => !hidden);
    const table = columns(verbs.map(({ name, summary }) => [name, summary]));
    return `${program.summary}\n\nUsage: ${program.name} <verb> [flags]\n\n${table}\n\nEach verb has --help.`;
  }
  const table = columns(
    Object.entries(command.options).map(([name, each]) => [spell(name, each), explain(each)]),
  );
  return [command.summary, `Usage: ${synopsis(program, command)}`, table, command.notes]
    .filter(Boolean)
    .join("\n\n");
}
