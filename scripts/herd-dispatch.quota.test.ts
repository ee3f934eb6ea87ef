import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";

const SPENT = { code: "out_of_quota", resets: expect.stringMatching(/^\d:\d\d ?[ap]m/i) };

for (const kind of ["claude", "codex"]) {
  scene(
    `${kind} at its limit is out of quota in every verb, and goes on when told to`,
    async (stage) => {
      const { ok, unmet } = enveloped(stage, "herd-dispatch");
      const job = await unmet(`handoff --kind ${kind} --name dev --message Go`);
      expect(job).toMatchObject({ outcome: "out_of_quota", deliverable: null, error: SPENT });
      expect(job.result_excerpt).toContain("limit");
      expect(job.error.continues).toBe(kind === "claude");
      expect(job.error.next).toContain(kind === "claude" ? "by itself" : "send --name dev");
      for (const verb of ["collect --wait", "status", "result"])
        expect((await unmet(`${verb} --name dev`)).error).toMatchObject(SPENT);
      expect((await ok("watch --timeout 100")).jobs).toMatchObject([{ error: SPENT }]);
      expect((await ok("send --name dev --wait --message Continue")).result_source).toBe("file");
    },
    { agents: { turns: [{ turn: "limit" }] } },
  );
}

scene(
  "a job that runs out in mid-edit passes to another kind with its uncommitted work",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-dispatch");
    const { worktree } = await ok("assign --kind claude --name dev --worktree --message Go");
    const first = await stage.worker("dev");
    const half = stage.write(`${worktree}/half.ts`, "half\n");
    const watching = ok("watch");
    await first.limit();
    expect(await watching).toMatchObject({ changed: ["dev"], jobs: [{ action: "inspect", error: SPENT }] });

    await ok("stop --name dev --yes");
    await eventually(() => !first.isAlive());
    expect(await ok("assign --kind codex --name dev --worktree --message Go")).toMatchObject({
      worktree,
      note: expect.stringContaining("uncommitted changes"),
    });
    expect(readFileSync(half, "utf8")).toBe("half\n");
  },
  { agents: { turn: "hold" } },
);

scene(
  "watch waits for a worker that will go on by itself at the reset",
  async (stage) => {
    const { ok, unmet } = enveloped(stage, "herd-dispatch");
    await ok("assign --kind claude --name dev --message Go");
    const dev = await stage.worker("dev");
    await dev.limit();
    expect((await unmet("collect --name dev --wait")).error).toMatchObject({ ...SPENT, continues: true });
    expect(await ok("watch --timeout 300")).toMatchObject({ timed_out: true, jobs: [{ action: "wait" }] });
    const watching = ok("watch");
    await dev.work();
    await dev.report();
    expect(await watching).toMatchObject({ changed: ["dev"], jobs: [{ action: "collect" }] });
  },
  { agents: { turn: "hold" } },
);

scene(
  "a reply that only talks of limits is an answer",
  async (stage) => {
    const job = await enveloped(stage, "herd-dispatch").ok("handoff --kind claude --message Go");
    expect(job.result_excerpt).toStartWith("You've hit your");
  },
  { agents: { turn: "reply", reply: "You've hit your usage limit · resets 6:49pm is the banner to parse." } },
);
