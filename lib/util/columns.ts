/** Rows of single-line cells, as lines whose columns are aligned on a terminal. */
export function aligned(rows: string[][]): string[] {
  const widths = (rows[0] ?? []).map((_, at) =>
    Math.max(...rows.map((row) => Bun.stringWidth(row[at] ?? ""))),
  );
  const padded = (cell: string, at: number): string =>
    cell + " ".repeat((widths[at] ?? 0) - Bun.stringWidth(cell));
  return rows.map((row) => row.map(padded).join("  ").trimEnd());
}
