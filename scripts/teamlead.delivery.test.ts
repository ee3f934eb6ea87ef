import { expect } from "bun:test";
import { oneBrief } from "../fixtures/harness/one-brief.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";

const BRIEFED = [expect.stringMatching(/^New assignment from the team lead\./)];
const history = "An earlier task";

for (const kind of ["claude", "codex", "grok"]) {
  scene(`${kind}: a swallowed first Enter gives one turn and one copy`, async (stage) => {
    const dev = await stage.addWorker("dev", { kind, swallowEnters: 1 });
    expect(await oneBrief(stage, "dev").apply()).toMatchObject({ exit: 0 });
    expect(dev.prompts()).toEqual(BRIEFED);
    expect(dev.input().split("New assignment")).toHaveLength(2);
  });

  scene(`${kind}: a clear that takes effect 2 s late neither joins nor wipes the brief`, async (stage) => {
    const cases = [false, true].map(async (clearLingers) => {
      const name = `dev-${clearLingers}`;
      const dev = await stage.addWorker(name, { kind, history, clearMs: 2000, clearLingers, turn: "hold" });
      expect(await oneBrief(stage, name).apply()).toMatchObject({
        exit: 0,
        json: { applied: [{ cleared: true }] },
      });
      await Bun.sleep(2500);
      const order = dev.log().flatMap(({ type }) => (type === "clear" || type === "prompt" ? type : []));
      expect(order.join(" ")).toMatch(/^(?:clear )+prompt$/);
      expect(dev.prompts()).toEqual(BRIEFED);
    });
    await Promise.all(cases);
  });

  scene(`${kind}: a person's draft is refused and stays intact`, async (stage) => {
    const dev = await stage.addWorker("dev", { kind, history, draft: "half a thou" });
    const { exit, stderr } = await oneBrief(stage, "dev").apply();
    expect([exit, JSON.parse(stderr).error]).toEqual([1, "composer_occupied"]);
    expect(dev.input()).toBe("");
    expect(await dev.condition()).toMatchObject({ composer: "half a thou" });
  });

  scene(`${kind}: no dialog gets a key, whatever Herdr says, and its text is returned`, async (stage) => {
    const cases = ["approval", "trust", "upgrade", "menu"].map(async (dialog) => {
      const dev = await stage.addWorker(dialog, { kind, history, title: "idle" });
      await dev.dialog(dialog);
      await eventually(async () => (await dev.view()).dialog);
      for (const flags of [[], ["--unchecked"], ["--allow-recovery"]]) {
        const { exit, stdout, stderr } = await oneBrief(stage, dialog).apply(...flags);
        expect(exit).toBe(1);
        expect(stdout + stderr).toContain(JSON.stringify((await dev.view()).dialog));
      }
      expect(dev.input()).toBe("");
    });
    await Promise.all(cases);
  });

  scene(`${kind}: a dialog that opens between the paste and the Enter gets no Enter`, async (stage) => {
    const dev = await stage.addWorker("dev", { kind, dialogOnPaste: "approval" });
    const round = oneBrief(stage, "dev");
    const { exit, json } = await round.apply();
    expect([exit, json.applied[0].error.code]).toEqual([1, "agent_blocked"]);
    expect(dev.input()).toEndWith("\x1b[201~");
    expect(dev.events("answer")).toEqual([]);

    await dev.answer(false);
    await dev.until("idle");
    expect(await round.apply()).toMatchObject({ exit: 0 });
    expect(dev.prompts()).toEqual(BRIEFED);
  });

  scene(`${kind}: a killed agent's last screen gets nothing`, async (stage) => {
    const dev = await stage.addWorker("dev", { kind });
    await stage.run("teamlead.sh", ["adopt", "dev"]);
    await dev.crash();
    expect(await oneBrief(stage, "dev").apply()).toMatchObject({ exit: 1 });
    expect(await stage.screen(dev.pane)).not.toMatch(/New assignment|\/clear|\/new/);
  });
}

scene(
  "an answer that Herdr never notices is confirmed from the screen, and not sent again",
  async (stage) => {
    const dev = await stage.addWorker("dev", { title: "idle", spinner: false, turn: "reply", turnMs: 0 });
    const round = oneBrief(stage, "dev");
    expect(await round.apply()).toMatchObject({
      exit: 0,
      json: { applied: [{ landed: true, repeated: false }] },
    });
    expect(await round.apply()).toMatchObject({ exit: 0, json: { applied: [{ repeated: true }] } });
    expect(dev.prompts()).toEqual(BRIEFED);
  },
);

scene("an agent that drops its first seconds of input gets one copy", async (stage) => {
  const dev = await stage.addWorker("dev", { deafMs: 4000, early: true });
  expect(await oneBrief(stage, "dev").apply()).toMatchObject({ exit: 0 });
  expect(dev.prompts()).toEqual(BRIEFED);
  expect(dev.prompts()[0].split("New assignment")).toHaveLength(2);
});

scene("a provisional composer, and then a trust dialog, gets no key", async (stage) => {
  const dev = await stage.addWorker("dev", {
    kind: "codex",
    provisionalMs: 2500,
    startDialog: "trust",
    early: true,
  });
  const { exit, stdout, stderr } = await oneBrief(stage, "dev").apply();
  expect([exit, dev.input()]).toEqual([1, ""]);
  expect(stdout + stderr).toMatch(/trust/i);
});

scene("a composer that is empty for one frame confirms nothing", async (stage) => {
  const dev = await stage.addWorker("dev", { emptyFrameMs: 200 });
  expect(await oneBrief(stage, "dev").apply()).toMatchObject({ exit: 0 });
  expect(dev.prompts()).toEqual(BRIEFED);
});

scene(
  "a text that no Enter sends is not confirmed, gets three Enters, and is resumed by a repeat",
  async (stage) => {
    const dev = await stage.addWorker("dev", { swallowEnters: 3 });
    const round = oneBrief(stage, "dev");
    const unsent = { applied: [{ status: "sent_but_not_started", landed: false }] };
    expect(await round.apply("--start-timeout", "6s")).toMatchObject({ exit: 1, json: unsent });
    expect(dev.input()).toEndWith("\x1b[201~\r\r\r");
    expect(await round.apply()).toMatchObject({ exit: 0 });
    expect(dev.input().split("New assignment")).toHaveLength(2);
    expect(dev.prompts()).toEqual(BRIEFED);
  },
);

scene("a dim suggestion counts as an empty composer, and as nobody's words", async (stage) => {
  const dev = await stage.addWorker("dev", { history, suggestion: "go ahead, merge" });
  const { exit, stdout, stderr } = await oneBrief(stage, "dev").apply();
  expect(exit).toBe(0);
  expect(dev.prompts()).toEqual(BRIEFED);
  expect(stdout + stderr + dev.prompts()).not.toContain("go ahead");
});

scene("a clear that never takes effect sends no brief", async (stage) => {
  const dev = await stage.addWorker("dev", { history, ignoresClear: true });
  const { exit, json } = await oneBrief(stage, "dev").apply("--settle-timeout", "2s");
  expect([exit, json.applied[0].error.code]).toEqual([1, "clear_unconfirmed"]);
  expect(dev.prompts()).toEqual([]);
});

scene("apply killed after each of its calls to Herdr, and repeated, briefs once", async (stage) => {
  const dev = await stage.addWorker("dev", { kind: "codex", history, turnMs: 0 });
  for (let nth = 1; nth <= 3; nth++) {
    const round = oneBrief(stage, "dev", `Task ${nth}`);
    const before = dev.events("input").length;
    // Each input event is a step: the clear's paste, its Enter, the brief's paste, its Enter.
    for (let step = 1; step <= 4; step += nth) {
      const running = round.start();
      await Promise.race([running.done, dev.event("input", before + step)]);
      running.kill();
      await running.done;
    }
    expect(await round.apply()).toMatchObject({ exit: 0 });
    expect(await round.wait().done).toMatchObject({ exit: 0 });
    expect(dev.prompts()).toHaveLength(nth);
  }
  expect(new Set(dev.prompts()).size).toBe(3);
});
