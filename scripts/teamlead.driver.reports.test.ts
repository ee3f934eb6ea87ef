import { expect } from "bun:test";
import { scene } from "../fixtures/harness/scene.ts";
import { Round, WAIT, WORKING } from "../fixtures/work/round.ts";

scene(
  "a finding's new label does not pass to another that takes its place in the report",
  async (stage) => {
    const round = await Round.open(stage);
    const found = await round.reach("findings", await round.start(["bug"]));
    const { report, text } = found.json.seats[0];
    const relabel = ["--relabel", "reviewer:1=advisory", "--reason", "Nobody asks about 1900"];
    // The kind is not installed, so the label is stored and the step is refused.
    expect((await round.run(found.json.next, ...relabel, "--hire", "gemini")).exit).toBe(1);
    const firstFinding = async () => (await round.task("wait")).json.seats[0].findings[0];
    expect(await firstFinding()).toContain("[advisory]");
    stage.write(report, text.replace("takes every fourth year", "deletes the home folder"));
    expect(await firstFinding()).toContain("[blocking]");
  },
  WORKING,
);

scene(
  "a read-only task, which never meets the gate, is not verified by a report that the gate would refuse",
  async (stage) => {
    const round = await Round.open(stage);
    const verified = await round.reach("verified", await round.start([], "--read-only"));
    const { report, text } = verified.json.seats[1];
    stage.write(report, text.replace(/^- \[met\].*\n/gm, ""));
    const { json } = await round.task("next", ...WAIT);
    expect([json.state, json.seats[1].reason]).toEqual([
      "bad_report",
      expect.stringContaining("no acceptance criterion"),
    ]);
    expect((await round.task("finish")).json.error).toBe("not_finished");
    await round.reach("finished", await round.run(json.next));
  },
  WORKING,
);

scene(
  "the pull request's verdict and the gate share one reading of CI",
  async (stage) => {
    const round = await Round.open(stage);
    await round.reach("pr_open", await round.start([], "--until", "pr"));
    const before = round.github.state.calls.length;
    expect((await round.task("wait")).json.state).toBe("pr_open");
    const calls = round.github.state.calls.slice(before).map((call) => call.join(" "));
    expect([calls.length, new Set(calls).size]).toEqual([4, 4]);
  },
  WORKING,
);
