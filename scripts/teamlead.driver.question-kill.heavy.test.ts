import { expect } from "bun:test";
import { join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { Gauntlet } from "../fixtures/round/gauntlet.ts";
import { HIRE, Round, WAIT, WORKING } from "../fixtures/work/round.ts";

scene(
  "killed before and after every step and repeated, a question about a report is asked once, with no clear",
  async (stage) => {
    const round = await Round.open(stage);
    using gauntlet = new Gauntlet(stage);
    // A task belongs to one socket, so the start, which is not killed, goes through the gauntlet's too.
    const env = { HERDR_SOCKET_PATH: join(stage.dir, "gauntlet/sock") };
    const start = ["task", "start", round.taskFile(["informal"]), ...HIRE, ...WAIT];
    const built = await stage.run("teamlead.sh", start, { env });
    const { json } = await gauntlet.run(built.json.next);
    expect(json.state).toBe("verified");
    expect(round.roles().toSorted().join(" ")).toBe("developer question reviewer tester");
    const events = (await stage.worker(json.seats[0].agent)).log().map(({ type }) => type);
    expect(events.slice(events.indexOf("prompt"))).not.toContain("clear");
    for (const moment of ["before", "after"])
      expect(gauntlet.kills().some((kill) => kill.startsWith(moment) && kill.includes("correction"))).toBe(
        true,
      );
  },
  { ...WORKING, timeoutMs: 300_000 },
);
