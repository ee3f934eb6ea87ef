import { Fault } from "../../util/fault.ts";
import { evidence, faultLines, whyQueued } from "../render.ts";
import type { Receipt } from "../send.ts";
import type { Answer } from "./verb.ts";

function receiptLines({ target, state, reason, note, archived }: Receipt): string[] {
  if (reason && state === "failed") return faultLines(`${target}: failed`, reason);
  const why = reason && `${whyQueued(reason)}. It goes out during a later wait, msg or board`;
  const remarks = [why, note, archived && `The previous report is now ${archived}`].filter(Boolean);
  return [
    `${target}: ${state}${remarks.length > 0 ? ` (${remarks.join(". ")})` : ""}`,
    ...evidence(reason ?? {}),
  ];
}

export function describe(receipts: Receipt[], again?: string): Answer {
  const bad = receipts.filter(({ state }) => state === "failed" || state === "unconfirmed");
  const next = bad.some(({ state }) => state === "unconfirmed") ? again : undefined;
  const fault =
    bad.length > 0
      ? new Fault(
          "not_delivered",
          `Not known to have reached: ${bad.map(({ target }) => target).join(", ")}`,
          { next },
        )
      : undefined;
  return {
    json: { ok: !fault, targets: receipts, error: fault },
    lines: receipts.flatMap(receiptLines),
    fault,
  };
}
