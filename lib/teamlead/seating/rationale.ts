import { span } from "../../util/span.ts";
import { isoSeconds } from "../../util/text.ts";
import { loadOn, type Pick, type Round } from "./planner.ts";
import { type Candidate, isSpent, projection } from "./search.ts";

/** A candidate, and where its figure comes from. */
export interface RatedCandidate extends Candidate {
  source: string | null;
  ageMs: number | null;
  resetsAt: number | null;
}

const STALE_MS = 30 * 60_000;

const percent = (value: number | null): string => (value === null ? "null" : `${value}%`);

export function projectedFor({ candidate }: Pick, picks: Pick[]): number | null {
  return projection(candidate, loadOn(candidate.account, picks));
}

function seatLine(round: Round, pick: Pick, picks: Pick[], floor: number | null): string {
  const { role, cost, candidate, field } = pick;
  const barred = round.exclude.get(role) ?? [];
  const facts = [
    `headroom ${percent(candidate.headroom)}`,
    `weight ${cost}`,
    `projected ${percent(projectedFor(pick, picks))}`,
    `round floor ${percent(floor)}`,
    `held ${round.timesHeld(candidate.name, role)}x before`,
    `excluded: ${barred.join(" ") || "nobody"}`,
    `field: ${field.map(({ name, headroom }) => `${name}=${percent(headroom)}`).join(" ")}`,
  ];
  return `${role} -> ${candidate.name} (${facts.join("; ")})`;
}

function notesOn(entrant: RatedCandidate, picks: Pick[]): string[] {
  const { name, headroom, ageMs, resetsAt } = entrant;
  const pick = picks.find(({ candidate }) => candidate.name === name);
  const left = pick ? projectedFor(pick, picks) : null;
  const reset = resetsAt ? ` (resets ${isoSeconds(resetsAt)})` : "";
  const seated = pick
    ? `, and holds ${pick.role} only because too few others can serve`
    : ", so it has no seat";
  return [
    entrant.busy && `${name} is busy${seated}`,
    isSpent(entrant) && `${name} is out of quota${reset}${seated}`,
    !isSpent(entrant) &&
      left !== null &&
      left <= 0 &&
      `${name} is projected to run out as ${pick?.role}${reset}`,
    headroom === null && `${name}'s headroom is unknown`,
    ageMs !== null && ageMs > STALE_MS && `${name}'s reading is stale: it is ${span(ageMs)} old`,
  ].filter((note) => note !== false);
}

/** One line per seat, in fill order, and then whatever the lead should pass on. */
export function rationaleOf(round: Round, entrants: RatedCandidate[], picks: Pick[]): string[] {
  const projections = picks.flatMap((pick) => projectedFor(pick, picks) ?? []);
  const floor = projections.length > 0 ? Math.min(...projections) : null;
  const shared = [...Map.groupBy(picks, ({ candidate }) => candidate.account)].flatMap(([account, seats]) => {
    const names = seats.map(({ candidate }) => candidate.name).join(" and ");
    return seats.length > 1
      ? `${names} share the account ${account}, which is charged ${loadOn(account, picks)}`
      : [];
  });
  const strays = [...round.exclude].flatMap(([role, names]) =>
    names.flatMap((name) =>
      entrants.some((each) => each.name === name)
        ? []
        : `${name} is excluded from ${role}, but is no measured worker`,
    ),
  );
  const notes = [...shared, ...entrants.flatMap((entrant) => notesOn(entrant, picks)), ...strays];
  return [
    ...picks.map((pick) => seatLine(round, pick, picks, floor)),
    ...notes.map((note) => `note: ${note}`),
  ];
}
