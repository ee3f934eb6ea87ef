import { expect, test } from "bun:test";
import { parseReset } from "./reset-time.ts";

// Tests run in UTC, which is therefore the local zone here.
const NOW = Date.parse("2026-12-30T19:00:00Z");

test.each([
  ["11:49pm (UTC)", "2026-12-30T23:49Z"],
  ["6:48 PM", "2026-12-31T18:48Z"],
  ["7pm", "2026-12-30T19:00Z"],
  ["12:49am (Europe/Oslo)", "2026-12-30T23:49Z"],
  ["12pm (America/Los_Angeles)", "2026-12-30T20:00Z"],
  ["18:55", "2026-12-31T18:55Z"],
  ["Jan 6, 4:09am (UTC)", "2027-01-06T04:09Z"],
  ["Mar 30 at 11:59pm (Europe/Oslo)", "2027-03-30T21:59Z"],
  ["04:15 on 6 Jan", "2027-01-06T04:15Z"],
  ["Jan 2nd, 2027 4:15 AM", "2027-01-02T04:15Z"],
  ["December 31, 12:55", "2026-12-31T12:55Z"],
  ["Dec 29", "2026-12-29T00:00Z"],
  ["2 days 3 hours 5 minutes", "2027-01-01T22:05Z"],
  ["3h20m", "2026-12-30T22:20Z"],
])("%s is %s", (text, instant) => {
  expect(parseReset(text, NOW)).toBe(Date.parse(instant));
});

test.each([null, "soon", "25:99", "Feb 31, 4pm", "4pm (Mars/Olympus)", "3 months"])(
  "%p is no instant",
  (text) => {
    expect(parseReset(text, NOW)).toBeNull();
  },
);
