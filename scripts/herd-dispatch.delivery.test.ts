import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";

scene(
  "a new agent that drops early input gets one copy of its brief",
  async (stage) => {
    await enveloped(stage, "herd-dispatch").ok("handoff --kind claude --name deaf --message Go");
    const prompts = (await stage.worker("deaf")).prompts();
    expect(prompts.map((prompt) => prompt.split("You have a task").length - 1)).toEqual([1]);
  },
  { agents: { deafMs: 1500 } },
);

scene(
  "a composer that a trust dialog follows gets no key, and its brief is held",
  async (stage) => {
    const { ok, unmet } = enveloped(stage, "herd-dispatch");
    const job = await unmet("assign --kind codex --name wary --message Go");
    expect(job).toMatchObject({ status: "blocked", delivery: "held", error: { code: "agent_blocked" } });
    expect(job.result_excerpt).toMatch(/trust/i);
    expect((await unmet("collect --name wary --wait")).status).toBe("blocked");
    const worker = await stage.worker("wary");
    expect(worker.input()).toBe("");
    await worker.answer();
    expect((await ok("collect --name wary --wait")).deliverable).toEndWith(".md");
    expect(worker.prompts().length).toBe(1);
  },
  // The provisional composer outlasts Herdr's 3 s of "unknown".
  { agents: { startDialog: "trust", provisionalMs: 5000 } },
);

scene("a question from the new pane's shell is returned, and no key answers it", async (stage) => {
  const { ok, unmet } = enveloped(stage, "herd-dispatch");
  const answer = `${stage.dir}/answer`;
  stage.shellRc(`printf 'Would you like to update? [Y/n] '; read said; echo "$said" > ${answer}`);
  const job = await unmet("assign --kind claude --name late --message Go");
  expect(job.status).toBe("blocked");
  expect(job.result_excerpt).toContain("Would you like to update?");
  expect([existsSync(answer), stage.agents.launches()]).toEqual([false, []]);
  await stage.call("pane.send_input", { pane_id: job.pane_id, text: "n", keys: ["enter"] });
  await eventually(async () => /\[Y\/n\] n\n./.test(await stage.screen(job.pane_id)));
  expect((await ok("watch")).jobs).toMatchObject([{ name: "late", action: "collect" }]);
  expect((await stage.worker("late")).prompts().length).toBe(1);
});

scene("five commands that message one worker at once give five whole messages", async (stage) => {
  const { ok } = enveloped(stage, "herd-dispatch");
  await ok("handoff --kind claude --name busy --message Go");
  const texts = [1, 2, 3, 4, 5].map((n) => `Message number ${n}`);
  await Promise.all(texts.map((text) => ok("send --name busy --message", text)));
  const last = await ok("collect --name busy --wait");
  const prompts = (await stage.worker("busy")).prompts().slice(1);
  expect(prompts.map((prompt) => prompt.replace(/ \(If your answer[^()]*\)$/, "")).sort()).toEqual(texts);
  expect(new Set([last.deliverable, ...last.earlier_deliverables]).size).toBe(5);
});

scene("text that looks like keys or commands reaches the worker as text, once", async (stage) => {
  const { ok, refused } = enveloped(stage, "herd-dispatch");
  const texts = ["/clear", "a\x1b[201~b\nsecond line", "see @README.md", "ends in \\", "!ls $(id)"];
  await ok("handoff --kind codex --name odd --message", texts[0]);
  for (const text of texts.slice(1)) await ok("send --name odd --wait --message", text);
  const worker = await stage.worker("odd");
  for (const [at, text] of texts.entries()) {
    const { prompt, brief } = await worker.assignment(at + 1);
    expect(prompt.startsWith("You have a") ? brief : prompt).toStartWith(text.replace("\x1b[201~", ""));
  }
  expect([worker.prompts().length, worker.events("command")]).toEqual([5, []]);

  for (const id of ["a", "a", "b"]) await ok(`send --name odd --wait --id ${id} --message Again`);
  expect((await refused("send --name odd --id a --message Other")).code).toBe("id_reused");
  expect(worker.prompts().length).toBe(7);
});

scene("a message waits behind a person's draft, which stays intact", async (stage) => {
  const { ok, unmet } = enveloped(stage, "herd-dispatch");
  await ok("handoff --kind claude --name shared --message Go");
  const worker = await stage.worker("shared");
  await worker.draft("half a thought");
  expect(await unmet("send --name shared --message Next")).toMatchObject({
    delivery: "held",
    error: { code: "composer_occupied" },
  });
  expect((await worker.condition()).composer).toBe("half a thought");
  await worker.draft("");
  await ok("collect --name shared --wait");
  expect(worker.prompts().slice(1)).toEqual([expect.stringMatching(/^Next /)]);
});

scene(
  "an assign that is killed and repeated gives one worker and one brief",
  async (stage) => {
    const line = "assign --kind claude --worktree --message Go";
    const first = stage.start("herd-dispatch", line.split(" "));
    await eventually(() => stage.agents.launches().length === 1);
    await first.kill();
    const { ok } = enveloped(stage, "herd-dispatch");
    expect((await ok("status")).jobs).toMatchObject([{ error: { code: "launch_unfinished" } }]);
    const job = await ok(line);
    expect([job.name, job.branch, stage.agents.launches().length]).toEqual([
      "worker-claude",
      "herd/worker-claude",
      1,
    ]);
    expect((await stage.worker(job.name)).prompts().length).toBe(1);
  },
  { agents: { startMs: 2500 } },
);

scene("a kind whose screens nobody has checked is briefed once Herdr says ready", async (stage) => {
  stage.addProgram("kimi", 'HERDR_AGENT=kimi exec grok "$@"');
  const job = await enveloped(stage, "herd-dispatch").ok("handoff --kind kimi --message Go");
  expect(job).toMatchObject({ kind: "kimi", result_source: "file" });
  expect((await stage.worker(job.name)).prompts().length).toBe(1);
});

scene(
  "text that no Enter sent is unconfirmed, and is pasted again only with --resend",
  async (stage) => {
    const { ok, unmet } = enveloped(stage, "herd-dispatch");
    const job = await unmet("assign --kind claude --name stuck --message Go");
    expect(job.prompt_error).toBe("delivery_unconfirmed");
    expect(job).toMatchObject({ delivery: "unconfirmed", error: { code: "delivery_unconfirmed" } });
    const worker = await stage.worker("stuck");
    await worker.draft("");
    expect((await unmet("collect --name stuck")).error.next).toEndWith("--resend");
    expect(worker.prompts()).toEqual([]);
    await ok("collect --name stuck --resend --wait");
    expect(worker.prompts().length).toBe(1);
  },
  { agents: { swallowEnters: 3 } },
);

scene(
  "keys that a busy worker ignores are not all spent, and the last goes once its turn is over",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-dispatch");
    const worker = await stage.addWorker("dev", { turns: [{ turn: "hold" }] });
    await ok("send --name dev --message First");
    await worker.set({ swallowEnters: 99 });
    const enters = () => worker.events("input").filter(({ text }) => text.includes("\r")).length;
    const before = enters();
    const sending = ok("send --name dev --message Second");
    await eventually(() => enters() === before + 2);
    // Longer than the pause before a third Enter.
    await Bun.sleep(2000);
    await worker.set({ swallowEnters: 0 });
    await worker.finish();
    expect((await sending).delivery).toBe("confirmed");
    expect([worker.prompts().length, enters() - before]).toEqual([2, 3]);
  },
);
