import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Stage } from "../../fixtures/harness/stage.ts";
import { shellLine } from "../../lib/util/shell.ts";

export type Kind = "run" | "turn" | "setup" | "check";

/** One shell command that has ended. Its CPU time includes all the processes that it waited for. */
export interface Span {
  kind: Kind;
  began: number;
  ended: number;
  cpuMs: number;
}

/** What to put before a shell command so that it is recorded. The files' own times are the clock. */
export function recorder(stage: Stage, kind: Kind): string {
  const folder = join(stage.dir, "spans");
  const script = `span=$(mktemp ${shellLine(join(folder, `${kind}-XXXXXX`))})\ntrap 'times > "$span.end"' EXIT\n`;
  return `${shellLine(".", stage.write(join(folder, `${kind}.sh`), script))};`;
}

export function readSpans(stage: Stage): Span[] {
  const folder = join(stage.dir, "spans");
  return readdirSync(folder)
    .filter((name) => name.endsWith(".end"))
    .map((name) => {
      const path = join(folder, name);
      const times = Array.from(readFileSync(path, "utf8").matchAll(/(\d+)m([\d.]+)s/g));
      return {
        kind: name.split("-")[0] as Kind,
        began: statSync(path.slice(0, -".end".length)).mtimeMs,
        ended: statSync(path).mtimeMs,
        cpuMs: times.reduce((sum, [, m, s]) => sum + (Number(m) * 60 + Number(s)) * 1000, 0),
      };
    });
}

/** The time for which at least one of these was running. */
export function coveredMs(spans: Pick<Span, "began" | "ended">[]): number {
  let [covered, reached] = [0, Number.NEGATIVE_INFINITY];
  for (const { began, ended } of spans.toSorted((a, b) => a.began - b.began)) {
    covered += Math.max(0, ended - Math.max(began, reached));
    reached = Math.max(reached, ended);
  }
  return covered;
}
