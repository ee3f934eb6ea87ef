import { checkLaunch, type Launched, launch, numbered, reserve } from "../../crew/mod.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught, Fault } from "../../util/fault.ts";
import type { DriverContext } from "../driver/context.ts";
import { worktreeRoot } from "../steps/worktree-place.ts";
import { lookAtPool, type Member, membersFor } from "./pool.ts";

interface Hiring {
  checkout: string;
  kinds: string[];
  /** The same for every repeat of one command. */
  occasion: string;
  /** Whether a worker that the pool has makes a launch of its kind needless. */
  counts(member: Member): boolean;
}

/** Launches a worker for each of `kinds` that the pool lacks. */
export async function hire(
  driver: DriverContext,
  { checkout, kinds, occasion, counts }: Hiring,
): Promise<void> {
  if (kinds.length === 0) return;
  const { crew } = driver;
  const keys = kinds.map((kind, at) => `hire:${occasion}:${at}:${kind}`);
  const members = membersFor(await lookAtPool(driver), checkout);
  const spare = members.filter((member) => counts(member) && !keys.includes(member.worker.launch_key ?? ""));
  const missing = kinds.flatMap((kind, at) => {
    const key = keys[at] ?? "";
    const begun = members.find(({ worker }) => worker.launch_key === key);
    const stand = begun ? -1 : spare.findIndex(({ worker }) => worker.kind === kind);
    if (stand >= 0) spare.splice(stand, 1);
    const isThere = stand >= 0 || (begun && !begun.worker.stage && counts(begun));
    return isThere ? [] : { kind, key, names: numbered(kind) };
  });
  for (const { kind } of missing) checkLaunch(crew.settings, kind, {});
  const bringUp = async (worker: Worker): Promise<Launched & { worker: Worker }> => {
    const plan = { cwd: checkout, place: { workspace: worker.name }, writable: [worktreeRoot()] };
    return { worker, ...(await launch(crew, worker, plan)) };
  };
  const results = await Promise.all(
    missing.map((vacancy) => caught(async () => bringUp(await reserve(crew, vacancy)))),
  );
  const hired = results.flatMap((result) => (result instanceof Fault ? [] : result));
  if (hired.length > 0)
    driver.remarks.hired = hired.map(({ worker, posture }) => ({
      agent: worker.name,
      posture: posture.says,
      trust: posture.trust,
    }));
  const failure = results.map((result) => (result instanceof Fault ? result : result.blocked)).find(Boolean);
  if (failure) throw failure;
}
