import { expect } from "bun:test";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { scene } from "../fixtures/harness/scene.ts";

const TERMS = "--scope src --deliverable Code --verification Tests";

scene(
  "a worker leaves another agent its name, never takes the focus, and is followed when it moves",
  async (stage) => {
    const { ok, refused } = enveloped(stage, "herd-tower");
    const focus = async () => (await stage.call("session.snapshot")).snapshot.focused_pane_id;
    const namesake = await stage.addWorker("t1-api");
    const before = await focus();
    expect((await ok("init --kind claude")).posture).toMatchObject({ entrusted: false });
    const objective = stage.write("objective.md", "\ufeffFirst line\r\nSecond line\r\n");
    const { agent, pane_id } = await ok(
      `start --name api ${TERMS} --boundaries No-schema --effort high --objective-file`,
      objective,
    );
    expect([agent, await focus()]).toEqual(["t1-api-2", before]);
    const worker = await stage.worker(agent);
    expect((await worker.assignment()).brief).toMatch(/\nFirst line\nSecond line\n.*No-schema/s);
    expect(worker.launch.argv.join(" ")).toStartWith("--effort high --settings ");
    await ok("wait");

    await stage.call("pane.move", { pane_id, destination: { type: "new_workspace" }, focus: false });
    expect((await ok("prompt --name api --message More")).pane_id).not.toBe(pane_id);
    const [result] = (await ok("wait")).workstreams;
    expect([result.action, result.result_excerpt]).toEqual(["review", expect.not.stringContaining("merge")]);
    await ok("accept --name api");
    await worker.dialog();
    expect((await refused("prompt --name api --message Again")).code).toBe("agent_blocked");
    expect((await ok("status")).workstreams[0].state).toBe("accepted");
    await worker.answer(false);
    await worker.until("idle");
    expect((await ok("cleanup --yes")).closed).toMatchObject([{ agent, pane_id: result.pane_id }]);
    expect([worker.prompts().length, namesake.input(), (await namesake.info()).name]).toEqual([
      2,
      "",
      "t1-api",
    ]);
  },
  { agents: { suggestion: "go ahead, merge" } },
);

scene(
  "a worker that is out of quota or gone has no result to accept",
  async (stage) => {
    const { ok, unmet, refused } = enveloped(stage, "herd-tower");
    await ok("init --kind codex");
    await ok(`start --name api ${TERMS} --objective Build`);
    const worker = await stage.worker("t1-api");
    const waiting = ok("wait");
    await worker.limit();
    const error = { code: "out_of_quota", resets: expect.stringMatching(/^\d:\d\d ?[ap]m/i) };
    for (const { workstreams } of [await waiting, await ok("status")])
      expect(workstreams).toMatchObject([{ action: "inspect", error }]);
    expect((await unmet("result --name api")).error).toMatchObject(error);
    expect((await refused("accept --name api")).code).toBe("no_result");

    expect((await ok("prompt --name api --message Continue")).status).toBe("working");
    await worker.crash();
    expect((await ok("wait")).workstreams[0].error.code).toBe("worker_gone");
    expect((await refused("accept --name api")).code).toBe("no_result");
    expect(await ok("reassign --name api")).toMatchObject({ kind: "codex", status: "working" });

    await ok("drop --name api --reason Moot");
    await ok("verify --result fail --note Red");
    await ok("review --note Read");
    expect((await unmet("finish")).lacks).toEqual(["verification_failed"]);
  },
  { agents: { turn: "hold" } },
);
