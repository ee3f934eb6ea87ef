/** A worker, as the planner sees it. */
export interface Candidate {
  name: string;
  kind: string;
  account: string;
  /** Null is unknown. */
  headroom: number | null;
  busy: boolean;
}

export interface OpenRole {
  role: string;
  cost: number;
  /** The names of those who may hold it. */
  open: Set<string>;
}

/** A lower `penalty` is better, and after that a higher `floor`: the smallest projected headroom. */
interface Score {
  penalty: number;
  floor: number;
}

/** The search takes time in proportion to 3 to the power of the number of roles. */
export const MAX_ROLES = 8;

/** Penalties. One of a kind weighs more than any number of the kinds below it. */
const UNAVAILABLE = (MAX_ROLES + 1) ** 2;
const RUNS_OUT = MAX_ROLES + 1;
const UNKNOWN = 1;

/** The best score for each set of roles, indexed by a bit mask. Undefined means that the set cannot be filled. */
type Table = (Score | undefined)[];

const NOBODY: Score = { penalty: 0, floor: Number.POSITIVE_INFINITY };

export function seatsIn(seats: OpenRole[], mask: number): OpenRole[] {
  return seats.filter((_, at) => mask & (1 << at));
}

export function isSpent({ headroom }: Candidate): boolean {
  return headroom !== null && headroom <= 0;
}

/** What is left once the account has paid for all its seats, which cost `load`. */
export function projection({ headroom }: Candidate, load: number): number | null {
  return headroom === null ? null : Math.round((headroom - load) * 1e6) / 1e6 || 0;
}

function scoreOf(candidate: Candidate, load: number): Score {
  const left = projection(candidate, load);
  const unavailable = candidate.busy || isSpent(candidate) ? UNAVAILABLE : 0;
  if (left === null) return { ...NOBODY, penalty: unavailable + UNKNOWN };
  return { penalty: unavailable + (left <= 0 ? RUNS_OUT : 0), floor: left };
}

/** Keeps the union of two disjoint seatings, if it is the best so far for `mask`. */
function offer(table: Table, mask: number, a: Score | undefined, b: Score | undefined): void {
  if (!a || !b) return;
  const [penalty, floor, best] = [a.penalty + b.penalty, Math.min(a.floor, b.floor), table[mask]];
  if (!best || penalty < best.penalty || (penalty === best.penalty && floor > best.floor))
    table[mask] = { penalty, floor };
}

/** The best score for each set of roles that one account's workers could fill. The set fixes the account's load. */
function accountTable(members: Candidate[], seats: OpenRole[]): Table {
  const maskOf = ({ name }: Candidate): number =>
    seats.reduce((mask, { open }, at) => mask | (Number(open.has(name)) << at), 0);
  const allowed = members.map(maskOf);
  return Array.from({ length: 1 << seats.length }, (_, wanted) => {
    const taken = seatsIn(seats, wanted);
    if (taken.length > members.length) return undefined;
    const load = taken.reduce((sum, { cost }) => sum + cost, 0);
    const table: Table = [NOBODY];
    members.forEach((member, at) => {
      const score = scoreOf(member, load);
      // Larger sets first, so that nobody is seated twice.
      for (let mask = wanted; mask > 0; mask = (mask - 1) & wanted) {
        for (let free = mask & (allowed[at] ?? 0); free > 0; free &= free - 1) {
          offer(table, mask, table[mask ^ (free & -free)], score);
        }
      }
    });
    return table[wanted];
  });
}

/** The best score of any seating, exactly. Undefined when the seats cannot all be filled. */
export function bestScore(candidates: Candidate[], seats: OpenRole[]): Score | undefined {
  const everySeat = (1 << seats.length) - 1;
  const table: Table = [NOBODY];
  for (const members of Map.groupBy(candidates, ({ account }) => account).values()) {
    const own = accountTable(members, seats);
    for (let mask = everySeat; mask > 0; mask--) {
      for (let part = mask; part > 0; part = (part - 1) & mask)
        offer(table, mask, table[mask ^ part], own[part]);
    }
  }
  return table[everySeat];
}
