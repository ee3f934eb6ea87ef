import { expect } from "bun:test";
import { join } from "node:path";
import { scene } from "../../../fixtures/harness/scene.ts";
import { loadSettings } from "../../config/settings.ts";
import { Ledger } from "../../ledger/ledger.ts";
import { subscriberOf } from "../../quota/account.ts";
import { recordBanner } from "../../quota/banner.ts";
import { DRIVER } from "./tables.ts";
import { noteSeats } from "./trouble.ts";

scene("a seat whose banner names no time is waited for an hour, not for ever", async (stage) => {
  const ledger = new Ledger(join(stage.dir, "ledger.db")).use(DRIVER);
  const crew = { ledger, settings: loadSettings(stage.write("config.json", "{}")) };
  const place = { socket: "s", pane_id: "p", terminal_id: "t", lead: "l", workflow: "teamlead" };
  const worker = ledger.insert("workers", {
    ...place,
    name: "dev",
    kind: "grok",
    origin: "owned",
    created_at: 0,
  });
  const limit = { banner: "You've hit your usage limit", resets: null };
  recordBanner(ledger, subscriberOf(crew, worker), limit);
  const seat = { id: 1, state: "held", resets_at: null };
  noteSeats({ crew }, { seats: [{ seat, worker, limit }] });
  expect((seat.resets_at - Date.now()) / 3_600_000).toBeCloseTo(1, 1);
});
