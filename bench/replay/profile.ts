import { table } from "../table.ts";
import { coveredMs, type Kind, type Span } from "./spans.ts";

const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

/** Where a run's time went. Each moment of the wall clock counts for the first row that was running. */
export function profileOf(spans: Span[]): string {
  const of = (...kinds: Kind[]): Span[] => spans.filter(({ kind }) => kinds.includes(kind));
  const cpuOf = (...kinds: Kind[]): number => of(...kinds).reduce((sum, { cpuMs }) => sum + cpuMs, 0);
  const wallMs = coveredMs(of("run"));
  const earlier: Kind[] = [];
  const row = (name: string, kind: Kind, count: string, cpuMs: number): string[] => {
    const ms = coveredMs(of(...earlier, kind)) - coveredMs(of(...earlier));
    earlier.push(kind);
    return [name, count, seconds(cpuMs), seconds(ms), `${((100 * ms) / wallMs).toFixed(0)}%`];
  };
  const counted = (name: string, kind: Kind): string[] =>
    row(name, kind, String(of(kind).length), cpuOf(kind));
  return table(
    ["What", "Runs", "CPU", "Wall clock", "Share"],
    [
      counted("Workers' turns", "turn"),
      counted("The project's checks", "check"),
      counted("The project's setups", "setup"),
      // Setups and checks are descendants of the run. The workers are Herdr's.
      row("Drover and its git commands", "run", "", cpuOf("run") - cpuOf("setup", "check")),
      ["All", "", seconds(cpuOf("run", "turn")), seconds(wallMs), "100%"],
    ],
  );
}
