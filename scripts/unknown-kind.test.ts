import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";

const UNKNOWN = { programs: { amp: `${import.meta.dir}/../fixtures/agents/unknown-cli.ts` } };

function amp(stage, flags) {
  const log = stage.write("input.log", "");
  return {
    ...enveloped(stage, "herd-dispatch"),
    launch: ["--kind", "amp", "--name", "dev", "--message", "Go", "--args", `--log ${log} ${flags}`],
    input: () => readFileSync(log, "utf8"),
  };
}

scene(
  "a kind with no profile gets each text once, and the result says that its composer was not checked",
  async (stage) => {
    const { ok, launch, input } = amp(stage, "");
    expect(await ok("handoff", ...launch)).toMatchObject({ outcome: "complete", composer_checked: false });
    expect((await ok("send --name dev --wait --message More")).outcome).toBe("complete");
    expect(input()).toMatch(/^You have a task[^\r]*\rMore[^\r]*\r$/);
  },
  UNKNOWN,
);

scene(
  "a CLI that draws nothing for 6 s and then its trust dialog gets no key, and its brief is held",
  async (stage) => {
    const { ok, unmet, launch, input } = amp(stage, "--delay 6000 --trust");
    const job = await unmet("assign", ...launch);
    expect([job.outcome, job.delivery, input()]).toEqual(["blocked", "held", ""]);
    await stage.call("pane.send_keys", { pane_id: job.pane_id, keys: ["enter"] });
    await eventually(async () => (await stage.screen(job.pane_id)).includes("say>"));
    expect((await ok("collect --name dev --wait")).outcome).toBe("complete");
  },
  UNKNOWN,
);

scene(
  "a screen that keeps changing gets no key",
  async (stage) => {
    const { launch, input } = amp(stage, "--animated");
    const { json } = await stage.run("herd-dispatch", ["assign", ...launch]);
    expect([json.delivery, input()]).toEqual(["held", ""]);
  },
  UNKNOWN,
);

scene(
  "a dialog after the Enter is no receipt, and gets no second Enter",
  async (stage) => {
    const { unmet, launch, input } = amp(stage, "--asks");
    expect(await unmet("assign", ...launch)).toMatchObject({ outcome: "blocked", delivery: "unconfirmed" });
    expect((await unmet("collect --name dev")).delivery).toBe("unconfirmed");
    expect(input().match(/\r/g)).toHaveLength(1);
  },
  UNKNOWN,
);
