import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";

const briefedIn = (stage) =>
  stage.agents
    .launches()
    .flatMap(({ nth, cwd }) => (stage.agents.events(nth).some(({ type }) => type === "prompt") ? cwd : []));

for (const [what, rc] of [
  ["a start-up file changes folder", (main) => `cd ${main}`],
  ["a function wraps the CLI and changes folder", (main) => `claude() { cd ${main}; command claude "$@"; }`],
]) {
  scene(`the worker runs in its worktree although ${what}`, async (stage) => {
    stage.shellRc(rc(stage.repo.path));
    const { ok } = enveloped(stage, "herd-dispatch");
    const job = await ok("handoff --kind claude --name dev --worktree --message Go");
    expect(briefedIn(stage)).toEqual([job.worktree]);
    // Herdr lists an agent that was started by a typed command only once it has noticed the process.
    await eventually(async () => (await ok("status --name dev")).agent?.name === "dev");
  });
}

scene("an agent that cannot be kept in its folder gets no brief", async (stage) => {
  stage.write("wrap/.keep", "");
  stage.addProgram("../wrap/claude", `cd /; exec ${stage.dir}/bin/claude "$@"`);
  const env = { PATH: `${stage.dir}/wrap:${stage.env.PATH}` };
  stage.shellRc(`PATH=${env.PATH}`);
  const error = await enveloped(stage, "herd-dispatch", { env }).refused("assign --kind claude --message Go");
  expect([error.code, error.message]).toEqual(["start_failed", expect.stringContaining('started in "/"')]);
  expect(briefedIn(stage)).toEqual([]);
});

scene("the posture describes the process that an alias or a function really started", async (stage) => {
  stage.shellRc(
    "alias claude='claude --dangerously-skip-permissions'\ncodex() { command codex --no-daemon; }",
  );
  const { ok } = enveloped(stage, "herd-dispatch");
  const postureOf = async (kind) => (await ok(`assign --kind ${kind} --message Go`)).posture;
  expect((await postureOf("claude")).says).toEndWith("added --dangerously-skip-permissions");
  await ok("trust");
  expect(await postureOf("codex")).toMatchObject({
    entrusted: false,
    says: expect.stringContaining("dropped -a never"),
  });
});

scene("a start-up file that waits for a key under a greeting gets none", async (stage) => {
  const answer = `${stage.dir}/answer`;
  stage.shellRc(`echo 'Good morning, you have new mail.'; read said; echo "$said" > ${answer}`);
  const { ok, unmet } = enveloped(stage, "herd-dispatch");
  const job = await unmet("assign --kind claude --name dev --message Go");
  expect([job.status, job.result_excerpt]).toEqual(["blocked", "Good morning, you have new mail."]);
  expect([existsSync(answer), stage.agents.launches()]).toEqual([false, []]);
  await stage.call("pane.send_keys", { pane_id: job.pane_id, keys: ["enter"] });
  await eventually(async () => (await stage.screen(job.pane_id)).includes("$"));
  expect((await ok("watch")).jobs).toMatchObject([{ action: "collect" }]);
});

scene("a greeting before a slow start-up, and an unusual prompt, stop no launch", async (stage) => {
  stage.shellRc("echo 'Welcome back!'; sleep 1.5; PS1='ann@box ~/app (main) '");
  expect((await enveloped(stage, "herd-dispatch").ok("handoff --kind claude --message Go")).outcome).toBe(
    "complete",
  );
});
