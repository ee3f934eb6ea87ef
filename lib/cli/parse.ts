import { parseArgs } from "node:util";
import * as v from "valibot";
import { Fault } from "../util/fault.ts";
import type { Command, Program } from "./command.ts";
import type { Option, Options } from "./options.ts";

export function titleOf(program: Program, command?: Command): string {
  return `${program.name} ${command?.name ?? ""}`.trim();
}

export function usageFault(title: string, message: string): Fault {
  return new Fault("usage_error", message, { kind: "usage", next: `${title} --help` });
}

interface Token {
  name?: string;
  value: string | undefined;
  index: number;
}

// A sentence that starts with a dash is somebody's text, not a flag.
const isProse = (word: string): boolean => /^-[^=]*\s/.test(word);

function tokenize(argv: string[], options: Options): Token[] {
  const types = Object.entries(options)
    .filter(([, option]) => !option.positional)
    .map(([name, { value }]) => [name, { type: value ? "string" : "boolean" }] as const);
  const args = argv.map((word) => (isProse(word) ? "text" : word));
  const { tokens } = parseArgs({ args, options: Object.fromEntries(types), strict: false, tokens: true });
  return tokens.flatMap((token): Token[] => {
    const { index } = token;
    if (token.kind === "positional") return [{ index, value: argv[index] }];
    if (token.kind !== "option") return [];
    const takesNext = token.value !== undefined && !token.inlineValue;
    const value = takesNext ? argv[index + 1] : token.value;
    // In `--name --wait`, the value of --name was forgotten: it is not "--wait".
    const swallowedFlag = takesNext && Object.hasOwn(options, /^--(.+)/.exec(value ?? "")?.[1] ?? "");
    return [{ index, name: token.name, value: swallowedFlag ? undefined : value }];
  });
}

export interface Selection {
  command: Command | undefined;
  rest: string[];
  asks: "help" | "version" | undefined;
}

/** Finds the verb. Flags may come before it. */
export function selectCommand(program: Program, argv: string[]): Selection {
  const tokens = tokenize(argv, Object.assign({}, ...program.commands.map(({ options }) => options)));
  const words = tokens.filter((token) => token.name === undefined);
  const verbsOf = ({ name }: Command): string[] => name.split(" ").filter(Boolean);
  const command = program.commands.find((each) =>
    verbsOf(each).every((verb, at) => words[at]?.value === verb),
  );
  const used = words.slice(0, command ? verbsOf(command).length : 0).map(({ index }) => index);
  const has = (...names: string[]): boolean => tokens.some(({ name }) => names.includes(name ?? ""));
  const asks = has("help", "h") ? "help" : has("version") ? "version" : undefined;
  if (words.length === 0 && !asks && program.defaultVerb)
    return selectCommand(program, [program.defaultVerb, ...argv]);
  return { command, rest: argv.filter((_, index) => !used.includes(index)), asks };
}

const labelOf = (name: string, option: Option): string => (option.positional ? `<${name}>` : `--${name}`);

export function parseValues(title: string, options: Options, argv: string[]): Record<string, unknown> {
  const typed = new Map<string, (string | true)[]>();
  const slots = Object.keys(options).filter((name) => options[name]?.positional);
  for (const token of tokenize(argv, options)) {
    const name = token.name ?? slots[0];
    if (name === undefined) throw usageFault(title, `Unexpected argument "${token.value}"`);
    const option = Object.hasOwn(options, name) ? options[name] : undefined;
    if (!option || (token.name && option.positional))
      throw usageFault(title, `Unknown flag "${argv[token.index]}"`);
    if (!token.name && !option.repeats) slots.shift();
    if (option.value && token.value === undefined) throw usageFault(title, `--${name} needs a value`);
    if (!option.value && token.value !== undefined) throw usageFault(title, `--${name} takes no value`);
    if (typed.has(name) && option.value && !option.repeats)
      throw usageFault(title, `--${name} is given twice`);
    typed.set(name, [...(typed.get(name) ?? []), token.value ?? true]);
  }
  const values = Object.entries(options).map(([name, option]) => {
    const given = (option.repeats ? typed.get(name) : typed.get(name)?.[0]) ?? option.fallback;
    if (given === undefined && !option.optional) throw usageFault(title, `Missing ${labelOf(name, option)}`);
    return [name, checked(title, labelOf(name, option), option, given)];
  });
  return Object.fromEntries(values);
}

function checked<T>(title: string, label: string, option: Option<T>, given: unknown): T {
  const result = v.safeParse(option.schema, given);
  if (result.success) return result.output;
  const [issue] = result.issues;
  throw usageFault(title, `Bad value ${JSON.stringify(issue.input)} for ${label}: ${issue.message}`);
}

/** An environment variable, checked like a flag. */
export function fromEnv<T>(title: string, variable: string, option: Option<T>): T | undefined {
  const given = process.env[variable];
  return given ? checked(title, variable, option, given) : undefined;
}
