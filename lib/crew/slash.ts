import { until } from "../cli/until.ts";
import type { Delivery } from "../ledger/deliveries.ts";
import type { Crew } from "./crew.ts";
import { promptUnchecked } from "./deliver.ts";
import { requireSight, type Sight } from "./look.ts";
import { isUnchecked } from "./obstacle.ts";
import { type Submission, submit } from "./submit.ts";

export interface Slash extends Omit<Submission, "delivery"> {
  key: string;
  line: string;
  unchecked?: boolean;
}

/** Runs one of a profile's own commands. The delivery stays pending until the caller has seen it through. */
export async function runSlash(
  crew: Crew,
  sight: Sight,
  slash: Slash,
): Promise<[Delivery, Sight | undefined]> {
  const { key, line, taken, deadlineMs } = slash;
  const fields = { worker_id: sight.worker.id, key, line, state: "pending", at: Date.now() } as const;
  const delivery = crew.ledger.insert<Delivery>("deliveries", fields);
  if (!isUnchecked(sight, slash)) return [delivery, await submit(crew, sight, { ...slash, delivery })];
  await promptUnchecked(crew, sight, delivery);
  const proof = await until(deadlineMs, async () => {
    const now = await requireSight(crew, sight.worker);
    return taken(now) && now;
  });
  return [delivery, proof];
}
