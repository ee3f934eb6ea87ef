import { createInterface } from "node:readline";

const INTERRUPTED = 130;

/** Reads one line from the terminal, starting from `draft`. Ctrl-C and Ctrl-D end the command. */
export async function askLine(question: string, draft = ""): Promise<string> {
  const reader = createInterface({ input: process.stdin, output: process.stdout });
  const answer = Promise.withResolvers<string | undefined>();
  reader.on("close", () => answer.resolve(undefined));
  reader.question(question, answer.resolve);
  reader.write(draft);
  const line = await answer.promise;
  reader.close();
  if (line !== undefined) return line.trim();
  process.stdout.write("\nNothing was stored.\n");
  process.exit(INTERRUPTED);
}

/** Takes a choice or its start. Enter alone takes the first. */
export async function askChoice<const Choice extends string>(
  question: string,
  choices: Choice[],
): Promise<Choice> {
  const hint = choices.map((choice, at) => (at === 0 ? choice.toUpperCase() : choice)).join("/");
  for (;;) {
    const typed = (await askLine(`${question} [${hint}] `)).toLowerCase();
    const chosen = choices.find((choice) => choice.startsWith(typed));
    if (chosen) return chosen;
  }
}

/** Offers each entry for editing, and then new ones until a line is left empty. */
export async function askList(label: string, entries: string[]): Promise<string[]> {
  const kept: string[] = [];
  for (let at = 0; ; at++) {
    const line = await askLine(`${label} ${kept.length + 1}: `, entries[at]);
    if (line) kept.push(line);
    else if (at >= entries.length) return kept;
  }
}
