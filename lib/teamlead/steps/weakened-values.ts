import { defaultBase, fetchBranches } from "../../git/origin.ts";
import { repositoryAt } from "../../git/repository.ts";
import { caught, Fault } from "../../util/fault.ts";
import { warn } from "../../util/output.ts";
import { listFor } from "../weakened/answers.ts";
import { findSensitive } from "../weakened/find.ts";
import { type BriefValues, withDefaults } from "./brief-values.ts";

async function listOf({ SHARED_CHECKOUT = "", BRANCH = "", BASE, SHA }: BriefValues): Promise<string> {
  const base = BASE || (await defaultBase(SHARED_CHECKOUT));
  const [tip, baseTip] = await fetchBranches(SHARED_CHECKOUT, [BRANCH, base.replace(/^origin\//, "")]);
  const commit = SHA || tip;
  // A fork's base is no branch of the origin, and has been fetched by `verify-authority.sh`.
  return listFor((commit && (await findSensitive(SHARED_CHECKOUT, baseTip ?? base, commit))?.weakened) || []);
}

/** Adds the list of weakened tests to the values of a judge that is to examine a commit. */
export async function withWeakened(role: string, values: BriefValues): Promise<BriefValues> {
  const judges = (role === "reviewer" || role === "tester") && withDefaults(role, values).PHASE === "2";
  const { SHARED_CHECKOUT, WEAKENED } = values;
  if (!judges || WEAKENED !== undefined || !SHARED_CHECKOUT || !repositoryAt(SHARED_CHECKOUT)) return values;
  const list = await caught(() => listOf(values));
  if (!(list instanceof Fault)) return { ...values, WEAKENED: list };
  warn(`The ${role}'s brief lists no weakened tests, which the gate may yet ask about: ${list.message}`);
  return values;
}
