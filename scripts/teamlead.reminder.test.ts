import { expect } from "bun:test";
import { scene } from "../fixtures/harness/scene.ts";
import { byName, recover } from "../fixtures/round/restart.ts";
import { apply } from "../fixtures/round/round.ts";

scene(
  "a reminder that was not seen to arrive is reported at once, and only --resend pastes it again",
  async (stage) => {
    const { pane } = await stage.addWorker("ann");
    await apply(stage, { developer: "ann" });
    await stage.call("pane.close", { pane_id: pane });
    stage.script({}, { swallowEnters: 3 });
    const inDoubt = {
      exit: 3,
      json: {
        state: "needs_person",
        workers: [{ reminded: false, error: { code: "delivery_unconfirmed" } }],
        next: expect.stringMatching(/task recover --resend$/),
      },
    };
    expect(await recover(stage)).toMatchObject(inDoubt);

    const ann = await stage.worker("ann");
    await ann.draft("");
    const typed = ann.input();
    expect(await recover(stage)).toMatchObject(inDoubt);
    expect(ann.input()).toBe(typed);

    expect(byName(await recover(stage, ["--resend"])).ann).toMatchObject({ reminded: true });
    expect(await recover(stage, ["--resend"])).toMatchObject({ exit: 0 });
    expect(ann.prompts()).toEqual([expect.stringContaining("Your turn was cut off")]);
  },
  { agents: { turn: "hold" } },
);
