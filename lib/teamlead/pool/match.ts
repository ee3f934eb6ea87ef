import type { Lack, Role } from "../driver/tables.ts";

// Which worker takes which seat. All of it is pure.

export interface PoolWorker {
  id: number;
  kind: string;
  /** It holds a seat, or is in a turn. */
  isBusy: boolean;
  /** Why it cannot be counted on: it needs a person, it has no quota to spare, or it is not running. */
  obstacle?: "stuck" | "spent" | "lost";
}

/** A seat that has no worker. */
export interface Vacancy {
  role: Role;
  /** The seats of one stage are filled together. */
  stage: number;
  /** The workers that serve its repository, and those of them that have written on its branch. */
  workers: PoolWorker[];
  authors: Set<number>;
  /** The kinds that may take each role. With none listed, any may. */
  kinds: Partial<Record<Role, string[]>>;
  /** The author of the work that is to be mended. With `insists`, nobody else takes it even if that one cannot. */
  prefers?: number | null;
  insists: boolean;
  /** The worker that the seat was taken from. */
  avoids?: number | null;
  /** The worker in the stage's other judge's seat. */
  partner?: number | null;
  /** One worker may take both judges' seats, where it is the only one that is no author. */
  mayFold: boolean;
}

export interface Opening<V> {
  vacancy: V;
  candidates: PoolWorker[];
}

/** Picks a different worker for each opening, and gives their ids in order. */
export type Choose<V> = (openings: Opening<V>[]) => number[];

export interface Matching<V> {
  seated: Map<V, number>;
  lacks: Map<V, Lack>;
}

/** How far along a task is, and how many tasks wait for it one behind the other. */
export interface Urgency {
  stage: "build" | "fix" | "verify" | "release";
  /** The seats of its stage that have had a worker. */
  begun: number;
  chain: number;
  task: number;
}

const JUDGES = ["reviewer", "tester"] as const;
const STAGES = ["release", "verify", "fix", "build"];

/** Work that is nearly done goes first, then the longest chain, then the oldest. */
export function byUrgency(a: Urgency, b: Urgency): number {
  const nearness = STAGES.indexOf(a.stage) - STAGES.indexOf(b.stage) || b.begun - a.begun;
  return nearness || b.chain - a.chain || a.task - b.task;
}

/** Those that pass the test, or all of them if none does. */
function ifPossible(workers: PoolWorker[], test: (worker: PoolWorker) => boolean): PoolWorker[] {
  return workers.some(test) ? workers.filter(test) : workers;
}

function ofKindFor({ workers, kinds }: Vacancy, role: Role): PoolWorker[] {
  const allowed = kinds[role] ?? [];
  return workers.filter(
    ({ kind, obstacle }) => obstacle !== "lost" && (allowed.length === 0 || allowed.includes(kind)),
  );
}

function judgesFor(vacancy: Vacancy, role: Role): PoolWorker[] {
  return ofKindFor(vacancy, role).filter(({ id }) => !vacancy.authors.has(id));
}

/** The workers that the rules allow in the seat, whatever they are doing now. */
export function allowedIn(vacancy: Vacancy): PoolWorker[] {
  if (vacancy.role !== "developer") return judgesFor(vacancy, vacancy.role);
  const leavesJudges = ({ id }: PoolWorker): boolean =>
    vacancy.authors.has(id) ||
    JUDGES.every((role) => judgesFor(vacancy, role).some((each) => each.id !== id));
  return ofKindFor(vacancy, "developer").filter(leavesJudges);
}

function lacksSecondJudge(vacancy: Vacancy): boolean {
  const judges = new Set(JUDGES.flatMap((role) => judgesFor(vacancy, role)));
  return vacancy.role !== "developer" && !vacancy.mayFold && !vacancy.partner && judges.size === 1;
}

/** The workers that the seat waits for. The first of them to come free takes it. */
export function fieldOf(vacancy: Vacancy): PoolWorker[] {
  const { prefers, insists, avoids, partner } = vacancy;
  const author = vacancy.workers.find(({ id }) => id === prefers);
  if (author && (insists || !author.obstacle)) return [author];
  if (lacksSecondJudge(vacancy)) return [];
  const allowed = allowedIn(vacancy);
  const able = allowed.filter(({ obstacle }) => !obstacle);
  // A free worker at a dialog is seated when nobody else can be, so that a task shows the dialog.
  const field =
    able.length > 0 ? able : allowed.filter(({ obstacle, isBusy }) => obstacle === "stuck" && !isBusy);
  const others = ifPossible(field, ({ id }) => id !== avoids);
  // Prefer an existing author as developer, since an author can never judge the branch.
  return ifPossible(others, ({ id }) =>
    vacancy.role === "developer" ? vacancy.authors.has(id) : id !== partner,
  );
}

function lackOf(vacancy: Vacancy, field: PoolWorker[]): Lack {
  if (field.length > 0) return field.every(({ obstacle }) => obstacle === "stuck") ? "stuck" : "busy";
  if (lacksSecondJudge(vacancy)) return "second_judge";
  const obstacles = allowedIn(vacancy).map(({ obstacle }) => obstacle);
  return obstacles.includes("spent") ? "spent" : obstacles.includes("stuck") ? "stuck" : "nobody";
}

/** Gives free workers to vacancies, which come most urgent first. */
export function match<V extends Vacancy>(vacancies: V[], choose: Choose<V>): Matching<V> {
  const fields = new Map(vacancies.map((vacancy) => [vacancy, fieldOf(vacancy)]));
  const seated = new Map<V, number>();
  const isOnlyHope = (id: number, others: V[]): boolean =>
    others.some(
      (other) =>
        !seated.has(other) &&
        fields
          .get(other)
          ?.map((each) => each.id)
          .join() === `${id}`,
    );
  for (const stage of Map.groupBy(vacancies, (vacancy) => vacancy.stage).values()) {
    const taken = new Set(seated.values());
    const elsewhere = vacancies.filter((other) => !stage.includes(other));
    const openings = stage.flatMap((vacancy): Opening<V>[] => {
      const siblings = stage.filter((other) => other !== vacancy);
      const field = ifPossible(fields.get(vacancy) ?? [], ({ id }) => !isOnlyHope(id, siblings));
      const free = field.filter(({ id, isBusy }) => !isBusy && !taken.has(id));
      const candidates = ifPossible(free, ({ id }) => !isOnlyHope(id, elsewhere));
      return candidates.length > 0 ? [{ vacancy, candidates }] : [];
    });
    const distinct = new Set(openings.flatMap(({ candidates }) => candidates.map(({ id }) => id)));
    const filled = openings.slice(0, distinct.size);
    const picks = filled.length > 0 ? choose(filled) : [];
    for (const [at, { vacancy }] of filled.entries()) seated.set(vacancy, picks[at] as number);
  }
  const open = vacancies.filter((vacancy) => !seated.has(vacancy));
  return { seated, lacks: new Map(open.map((each) => [each, lackOf(each, fields.get(each) ?? [])])) };
}
