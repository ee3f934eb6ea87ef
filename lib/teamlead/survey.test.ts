import { expect } from "bun:test";
import { join } from "node:path";
import { scene } from "../../fixtures/harness/scene.ts";
import { loadSettings } from "../config/settings.ts";
import { observe, openCrew } from "../crew/mod.ts";
import { Ledger } from "../ledger/ledger.ts";
import { adopt, currentTeam } from "./members.ts";

scene("a living worker stays on the team while Herdr cannot say what runs in its pane", async (stage) => {
  await stage.addWorker("judge");
  const caller = { socket: stage.server.socket, pane: (await stage.addPane()).pane_id };
  const settings = loadSettings(stage.write("config.json", "{}"));
  const crew = openCrew("teamlead", caller, new Ledger(join(stage.dir, "ledger.db")), settings);
  const [judge] = await adopt(crew, ["judge"], {});
  const { herdr } = crew;
  const hazes = {
    session: { agents: [] },
    processes: { foreground_process_group_id: null, foreground_processes: [] },
  };
  for (const [method, haze] of Object.entries(hazes)) {
    await observe(crew, { ...judge });
    const real = herdr[method].bind(herdr);
    herdr[method] = async (...args) => ({ ...(await real(...args)), ...haze });
    expect((await currentTeam(crew, {})).workers.map(({ id }) => id)).toEqual([judge.id]);
    herdr[method] = real;
  }
});
