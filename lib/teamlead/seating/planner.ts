import { Fault } from "../../util/fault.ts";
import { firstRepeat } from "../../util/lists.ts";
import { bestScore, type Candidate, MAX_ROLES, type OpenRole, projection, seatsIn } from "./search.ts";

/** How much of a worker's quota one turn in a role is expected to use, in percentage points. */
const DEFAULT_ROLE_COSTS = { developer: 12, tester: 10, reviewer: 5 };
const OTHER_ROLE_COST = 8;

export interface Round {
  roles: string[];
  /** Who is barred from which role. */
  exclude: Map<string, string[]>;
  costs: Record<string, number>;
  candidates: Candidate[];
  timesHeld(name: string, role: string): number;
}

export interface SeatChoice {
  role: string;
  cost: number;
  candidate: Candidate;
  /** The workers that were still free for this role when it was filled, best first. */
  rankedCandidates: Candidate[];
}

export function planFault(message: string, next: string): Fault {
  return new Fault("plan_error", message, { next });
}

function checkRoles({ roles, exclude, candidates }: Round): void {
  const twice = firstRepeat(roles);
  const stray = [...exclude.keys()].find((role) => !roles.includes(role));
  if (roles.length === 0) throw planFault("No roles to plan", "Name them: --roles developer,tester,reviewer");
  if (twice) throw planFault(`The role "${twice}" is named twice`, "Name each role once");
  if (roles.length > MAX_ROLES)
    throw planFault(
      `${roles.length} roles are more than the limit of ${MAX_ROLES}`,
      "Plan the round in two parts",
    );
  if (stray)
    throw planFault(
      `An exclusion names the role "${stray}", which is not among ${roles.join(", ")}`,
      "Add that role to --roles, or drop the exclusion",
    );
  if (candidates.length < roles.length) {
    const names = candidates.map(({ name }) => name).join(", ") || "none";
    throw planFault(
      `There are fewer workers (${names}) than roles (${roles.join(", ")})`,
      "Name another agent and measure again, or plan fewer roles and fold two into one brief",
    );
  }
}

/** Names the smallest group of seats that has too few workers between them. */
function strandedFault({ exclude }: Round, seats: OpenRole[]): Fault {
  const groups = Array.from({ length: 1 << seats.length }, (_, mask) => seatsIn(seats, mask));
  const openTo = (group: OpenRole[]): string[] => [...new Set(group.flatMap(({ open }) => [...open]))];
  const group =
    groups.sort((a, b) => a.length - b.length).find((each) => openTo(each).length < each.length) ?? seats;
  const bars = group.map(({ role }) => `${role}=${exclude.get(role)?.join(",") ?? ""}`).join(" ");
  const left = openTo(group).length > 0 ? `only ${openTo(group).join(", ")}` : "nobody";
  return planFault(
    `The exclusions ${bars} leave ${left} for ${group.map(({ role }) => role).join(" and ")}`,
    "Name another agent and measure again, or plan these roles one after the other",
  );
}

export function loadOn(account: string, picks: SeatChoice[]): number {
  return picks.reduce((sum, { candidate, cost }) => sum + (candidate.account === account ? cost : 0), 0);
}

/** The kinds that wrote, or will write, what the reviewer reads. */
function authorKinds({ exclude, candidates }: Round, picks: SeatChoice[]): string[] {
  const barred = candidates.filter(({ name }) => exclude.get("reviewer")?.includes(name));
  const developers = picks.flatMap(({ role, candidate }) => (role === "developer" ? candidate : []));
  return (barred.length > 0 ? barred : developers).map(({ kind }) => kind);
}

/** The workers that lose a tie for this role, so that the reviewer can be of another kind than the developer. */
function passedOver(round: Round, role: string, free: Candidate[], picks: SeatChoice[]): Candidate[] {
  const kinds = authorKinds(round, picks);
  if (role === "reviewer") return free.filter(({ kind }) => kinds.includes(kind));
  const isReviewerDue = round.roles.includes("reviewer") && !picks.some((pick) => pick.role === "reviewer");
  const outsiders = free.filter(({ kind, busy }) => !busy && !kinds.includes(kind));
  return isReviewerDue && outsiders.length === 1 ? outsiders : [];
}

function ranked(round: Round, { role, cost, open }: OpenRole, picks: SeatChoice[]): Candidate[] {
  const free = round.candidates.filter((each) => !picks.some(({ candidate }) => candidate === each));
  const avoided = passedOver(round, role, free, picks);
  const left = (each: Candidate): number =>
    projection(each, loadOn(each.account, picks) + cost) ?? -Number.MAX_VALUE;
  return free
    .filter(({ name }) => open.has(name))
    .sort(
      (a, b) =>
        left(b) - left(a) ||
        Number(avoided.includes(a)) - Number(avoided.includes(b)) ||
        round.timesHeld(a.name, role) - round.timesHeld(b.name, role) ||
        (a.name < b.name ? -1 : 1),
    );
}

/**
 * Fills the roles, the costliest first. Each goes to the best-ranked worker that still allows the best seating: the
 * one with the fewest workers who are unavailable or would run out, and then the most quota left on the lowest account.
 */
export function seatRound(round: Round): SeatChoice[] {
  checkRoles(round);
  const { roles, exclude, candidates } = round;
  const costs = new Map(Object.entries({ ...DEFAULT_ROLE_COSTS, ...round.costs }));
  const names = candidates.map(({ name }) => name);
  const seats = roles
    .map((role) => ({
      role,
      cost: costs.get(role) ?? OTHER_ROLE_COST,
      open: new Set(names).difference(new Set(exclude.get(role))),
    }))
    .sort((a, b) => b.cost - a.cost);
  const best = bestScore(candidates, seats);
  const picks: SeatChoice[] = [];
  for (const [at, seat] of seats.entries()) {
    const given = ({ name }: Candidate): OpenRole => ({ ...seat, open: new Set([name]) });
    const rankedCandidates = ranked(round, seat, picks);
    const candidate =
      best &&
      rankedCandidates.find((each) =>
        Bun.deepEquals(bestScore(candidates, seats.with(at, given(each))), best),
      );
    if (!candidate) throw strandedFault(round, seats);
    seats[at] = given(candidate);
    picks.push({ role: seat.role, cost: seat.cost, candidate, rankedCandidates });
  }
  return picks;
}
