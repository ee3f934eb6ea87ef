import { checkLaunch, type Launched, launch, numbered, ownWorkers, reserve } from "../../crew/mod.ts";
import type { Worker } from "../../ledger/workers.ts";
import { caught, Fault } from "../../util/fault.ts";
import { worktreeRoot } from "../steps/worktree-place.ts";
import type { DriverContext } from "./context.ts";
import { poolOf } from "./staffing.ts";

/** Launches a worker for each of `kinds` that no free worker answers to. Repeats share `occasion`. */
export async function hire(
  driver: DriverContext,
  checkout: string,
  kinds: string[],
  occasion: string,
): Promise<void> {
  if (kinds.length === 0) return;
  const { crew } = driver;
  const keys = kinds.map((_, at) => `hire:${occasion}:${at}:${kinds[at]}`);
  const spare = (await poolOf(driver, checkout)).free.filter(
    ({ launch_key }) => !keys.includes(launch_key ?? ""),
  );
  const missing = kinds.flatMap((kind, at) => {
    const key = keys[at] ?? "";
    const isBegun = ownWorkers(crew).some(({ launch_key }) => launch_key === key);
    const stand = isBegun ? -1 : spare.findIndex((worker) => worker.kind === kind);
    if (stand >= 0) spare.splice(stand, 1);
    return stand >= 0 ? [] : { kind, key, names: numbered(kind) };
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
