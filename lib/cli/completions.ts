import type { Command, Program } from "./command.ts";
import type { Option } from "./options.ts";

export const SHELLS = ["bash", "zsh", "fish"] as const;

/** For each name of a value, such as `TASK`, the hidden verb that lists the values, one a line. */
export type Listings = Record<string, string>;

/** What can stand as one value. Undefined is free text. */
type Candidates = { words: string[] } | { listedBy: string } | "files" | undefined;

interface Flag {
  name: string;
  help: string;
  takesValue: boolean;
  repeats: boolean;
  candidates: Candidates;
}

interface Verb {
  name: string;
  summary: string;
  flags: Flag[];
  /** For its first argument, and for all of them if that repeats. */
  argument?: { candidates: Candidates; repeats: boolean };
}

const HELP: Flag = {
  name: "help",
  help: "Show help",
  takesValue: false,
  repeats: false,
  candidates: undefined,
};

function candidatesOf({ value = "" }: Option, listings: Listings): Candidates {
  const listedBy = listings[value];
  if (listedBy) return { listedBy };
  if (/^[a-z-]+(?:\|[a-z-]+)+$/.test(value)) return { words: value.split("|") };
  return /\b(?:FILE|DIR|PATH)\b/.test(value) ? "files" : undefined;
}

function verbOf({ name, summary, options }: Command, listings: Listings): Verb {
  const all = Object.entries(options).map(([name, option]) => ({
    name,
    help: option.help,
    isFlag: !option.positional,
    takesValue: option.value !== undefined,
    repeats: option.repeats ?? false,
    candidates: candidatesOf(option, listings),
  }));
  const flags = [...all.filter(({ isFlag }) => isFlag), HELP];
  return { name, summary, flags, argument: all.find(({ isFlag }) => !isFlag) };
}

/** All three shells read this as the text itself, as long as that has no backslash. */
const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

function bash(program: string, verbs: Verb[]): string {
  const offer = (candidates: Candidates): string => {
    if (!candidates) return ":";
    if (candidates === "files") return "compopt -o default";
    if ("words" in candidates) return `words=${quoted(candidates.words.join(" "))}`;
    return `words=$("$1" ${candidates.listedBy} 2>/dev/null)`;
  };
  const cases = verbs.flatMap(({ name, flags, argument }) => [
    ...flags.flatMap((flag) =>
      flag.takesValue ? `${name}:--${flag.name}:*) ${offer(flag.candidates)} ;;` : [],
    ),
    `${name}:*:-*) words=${quoted(flags.map((flag) => `--${flag.name}`).join(" "))} ;;`,
    ...(argument ? [`${name}:${argument.repeats ? "*" : name}:*) ${offer(argument.candidates)} ;;`] : []),
  ]);
  return `_${program}() {
  local words='' word
  if ((COMP_CWORD == 1)); then
    words=${quoted(verbs.map(({ name }) => name).join(" "))}
  else
    case \${COMP_WORDS[1]}:$3:$2 in
      ${cases.join("\n      ")}
    esac
  fi
  COMPREPLY=()
  for word in $words; do [[ $word != "$2"* ]] || COMPREPLY+=("$word"); done
}
complete -F _${program} ${program}`;
}

function zsh(program: string, verbs: Verb[]): string {
  const action = (candidates: Candidates): string => {
    if (!candidates) return " ";
    if (candidates === "files") return "_files";
    if ("words" in candidates) return `(${candidates.words.join(" ")})`;
    return `{compadd -- \${(f)"$(${program} ${candidates.listedBy} 2>/dev/null)"}}`;
  };
  const spec = ({ name, help, takesValue, repeats, candidates }: Flag): string =>
    `${repeats ? "*" : ""}--${name}[${help.replace(/[[\]:]/g, "\\$&")}]${takesValue ? `:${name}:${action(candidates)}` : ""}`;
  const cases = verbs.map(({ name, flags, argument }) => {
    const first = argument ? [`${argument.repeats ? "*" : "1"}:argument:${action(argument.candidates)}`] : [];
    return `${name}) _arguments ${[...flags.map(spec), ...first].map(quoted).join(" \\\n      ")} ;;`;
  });
  return `#compdef ${program}
_${program}() {
  if ((CURRENT == 2)); then
    local verbs=(
      ${verbs.map(({ name, summary }) => quoted(`${name}:${summary}`)).join("\n      ")}
    )
    _describe verb verbs
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
    ${cases.join("\n    ")}
  esac
}
# The file works both from $fpath and when it is sourced.
if [[ $funcstack[1] == _${program} ]]; then _${program} "$@"; else compdef _${program} ${program}; fi`;
}

function fish(program: string, verbs: Verb[]): string {
  const offer = (candidates: Candidates): string => {
    if (!candidates) return "-f";
    if (candidates === "files") return "-F";
    const words =
      "words" in candidates ? candidates.words.join(" ") : `(${program} ${candidates.listedBy} 2>/dev/null)`;
    return `-f -a ${quoted(words)}`;
  };
  const rules = verbs.flatMap(({ name, summary, flags, argument }) => {
    const inVerb = `-n '__fish_seen_subcommand_from ${name}'`;
    const isFirst = argument?.repeats ? "" : " -n '__fish_is_nth_token 2'";
    return [
      `-n __fish_use_subcommand -a ${name} -d ${quoted(summary)}`,
      ...flags.map(
        (flag) =>
          `${inVerb} -l ${flag.name}${flag.takesValue ? ` -r ${offer(flag.candidates)}` : ""} -d ${quoted(flag.help)}`,
      ),
      ...(argument?.candidates ? [`${inVerb}${isFirst} ${offer(argument.candidates)}`] : []),
    ];
  });
  return ["-f", ...rules].map((rule) => `complete -c ${program} ${rule}`).join("\n");
}

/** The script with which a shell completes a program whose verbs are single words. */
export function completionScript(
  shell: (typeof SHELLS)[number],
  program: Program,
  listings: Listings,
): string {
  const verbs = program.commands.filter(({ hidden }) => !hidden).map((each) => verbOf(each, listings));
  return { bash, zsh, fish }[shell](program.name, verbs);
}
