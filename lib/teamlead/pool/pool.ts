import { loadRepoSettings } from "../../config/repo.ts";
import { ownWorkers, statusNow } from "../../crew/mod.ts";
import { identityOf } from "../../git/repository.ts";
import type { Worker } from "../../ledger/workers.ts";
import { quotasOf } from "../../quota/quota.ts";
import { Fault } from "../../util/fault.ts";
import type { DriverContext } from "../driver/context.ts";
import { heldSeats, type Role, type Task } from "../driver/tables.ts";
import { authorTest } from "../gate/authors.ts";
import { adoptLine, currentTeam, recoverLine } from "../members.ts";
import type { PoolWorker, Vacancy } from "./match.ts";

/** One of the lead's workers, as it stands now. */
export interface Member {
  worker: Worker;
  isRunning: boolean;
  isHeld: boolean;
  /** It has no seat and is in a turn all the same, as it is for a moment after its report. */
  isInTurn: boolean;
  isStuck: boolean;
  /** From the readings at hand. Null is unknown. */
  headroom: number | null;
}

/** The workers that all of a lead's tasks share. */
export interface Pool {
  members: Member[];
  /** Agents that would serve once the lead adopts them. */
  found: string[];
  /** Why members of the team cannot be had. */
  missing: Fault[];
}

export const namesOf = (members: Member[]): string[] => members.map(({ worker }) => worker.name);

export async function lookAtPool({ crew, flags }: DriverContext): Promise<Pool> {
  const { workers, missing } = await currentTeam(crew, flags);
  // If a lookup failed, the member may still be there, so this throws and does not treat it as missing.
  const failure = missing.find(({ fault }) => fault.kind === "tool");
  if (failure) throw failure.fault;
  const held = heldSeats(crew.ledger);
  const named = ownWorkers(crew).filter(({ origin }) => origin !== "found");
  const isListed = ({ id }: Worker): boolean => workers.some((each) => each.id === id);
  const free = named.filter((worker) => isListed(worker) && !held.has(worker.id));
  const statuses = await statusNow(
    crew,
    free.map((worker) => ({ worker, attempt: undefined })),
  );
  const members = quotasOf(crew, named).map(({ worker, pct }): Member => {
    const { activity, observed } = statuses.find((each) => each.worker === worker) ?? {};
    return {
      worker,
      isRunning: isListed(worker) && activity !== "gone" && activity !== "starting",
      isHeld: held.has(worker.id),
      isInTurn: activity !== "blocked" && Boolean(observed?.view.working),
      isStuck: activity === "blocked" || Boolean(held.get(worker.id)?.stuck),
      headroom: pct,
    };
  });
  const found = workers.flatMap(({ origin, name }) => (origin === "found" ? name : []));
  return { members, found, missing: missing.map(({ fault }) => fault) };
}

/**
 * The members that may work in this checkout. A hired worker can write only to the repository that it was launched
 * in.
 */
export function membersFor({ members }: Pool, checkout: string): Member[] {
  const here = identityOf(checkout);
  return members.filter(
    ({ worker: { origin, cwd } }) => origin !== "owned" || !cwd || identityOf(cwd) === here,
  );
}

export function workersFor(pool: Pool, checkout: string): PoolWorker[] {
  const { quota_reserve_pct: reserve } = loadRepoSettings(identityOf(checkout));
  return membersFor(pool, checkout).map(({ worker, isRunning, isHeld, isInTurn, isStuck, headroom }) => {
    const isSpent = headroom !== null && headroom <= reserve;
    const obstacle = !isRunning ? "lost" : isSpent ? "spent" : isStuck ? "stuck" : undefined;
    return { id: worker.id, kind: worker.kind, isBusy: isHeld || isInTurn, obstacle };
  });
}

/** What the pool offers for one role on a branch. */
export function vacancyIn(
  { crew }: DriverContext,
  pool: Pool,
  work: Pick<Task, "branch" | "checkout">,
  role: Role,
): Vacancy {
  const isAuthor = authorTest(crew.ledger, work);
  return {
    role,
    stage: 0,
    workers: workersFor(pool, work.checkout),
    authors: new Set(pool.members.flatMap(({ worker }) => (isAuthor(worker) ? worker.id : []))),
    kinds: loadRepoSettings(identityOf(work.checkout)).role_kinds,
    insists: false,
    mayFold: true,
  };
}

export function tooFew(
  driver: DriverContext,
  pool: Pool,
  lack: string,
  more: (string | false)[] = [],
): Fault {
  const { members, found, missing } = pool;
  const lost = namesOf(members.filter(({ isRunning }) => !isRunning));
  const ways = [
    lost.length > 0 &&
      `first bring back ${lost.join(", ")}, which Herdr does not show running: ${recoverLine(driver.flags)}`,
    found.length > 0 &&
      `adopt the agents in this repository, whose context will be cleared: ${adoptLine(driver.flags, found)}`,
    "add --hire with the kinds to launch, such as --hire claude,codex,claude",
    ...more,
  ];
  return new Fault("too_few_workers", lack, {
    next: `Repeat the command, but ${ways.filter(Boolean).join("; or ")}`,
    details: missing.length > 0 ? { unavailable: missing.map((fault) => fault.toJSON()) } : {},
  });
}
