import { expect, test } from "bun:test";
import { Fault, isOutage } from "./fault.ts";

test("a Herdr that is silent or shutting down is an outage, and one that refuses a call is not", () => {
  const codes = [undefined, "server_unavailable", "pane_not_found"];
  const faults = codes.map((herdr_code) => new Fault("herdr_error", "", { details: { herdr_code } }));
  expect(faults.map(isOutage)).toEqual([true, true, false]);
});
