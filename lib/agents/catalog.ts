export interface Model {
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

/** The matches of `row` in what follows `heading`. */
export function rowsBelow(heading: RegExp, row: RegExp, output: string): string[][] {
  return [...(output.split(heading)[1] ?? "").matchAll(row)];
}

/** A parser for a listing of which only the shape of the ids is known. */
export function idsLike(pattern: RegExp): Catalog["parse"] {
  return (output) => [...new Set(output.match(pattern))].map((id) => ({ id, default: false }));
}
