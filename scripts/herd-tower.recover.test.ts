import { expect } from "bun:test";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { scene } from "../fixtures/harness/scene.ts";

const start = (name) =>
  `start --name ${name} --objective Build --deliverable Code --verification Tests --scope ${name}`;

scene(
  "a running workstream's owner comes back with its turn, and a dropped one's does not",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-tower");
    await ok("init --kind claude");
    await Promise.all([ok(start("api")), ok(start("ui"))]);
    await ok("drop --name ui --reason Unwanted");
    for (const name of ["t1-api", "t1-ui"]) await (await stage.worker(name)).crash();
    expect((await ok("wait")).workstreams[0].error.next).toMatch(/^Bring it back: \S+ recover\. /);

    stage.script({}, { turn: "report" });
    expect((await ok("recover")).workers).toMatchObject([
      { agent: "t1-api", state: "restarted", reminded: true },
    ]);
    expect((await ok("wait")).workstreams).toMatchObject([{ name: "api", outcome: "complete" }]);
    await ok("accept --name api");
    expect((await ok("cleanup --yes")).closed.map(({ agent }) => agent)).toContain("t1-api");
    expect(stage.agents.launches()).toHaveLength(3);
  },
  { agents: { turn: "hold" } },
);
