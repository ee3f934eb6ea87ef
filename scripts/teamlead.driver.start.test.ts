import { expect } from "bun:test";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { HIRE, Round, WAIT, WORKING } from "../fixtures/work/round.ts";

scene(
  "two tasks at once share one team, and an abandoned one keeps its commits",
  async (stage) => {
    const round = await Round.open(stage);
    const start = (script, ...flags) => round.task("start", round.taskFile([], script), ...WAIT, ...flags);
    const [one, two] = await Promise.all([start("one.sh", ...HIRE), start("two.sh", ...HIRE)]);
    expect(stage.agents.launches()).toHaveLength(3);
    expect((await round.task("next")).json.error).toBe("task_ambiguous");
    const verified = await Promise.all([one, two].map(({ json }) => round.run(json.next)));
    for (const [at, built] of [one, two].entries())
      expect(
        new Set([built, verified[at]].flatMap(({ json }) => json.seats.map(({ agent }) => agent))).size,
      ).toBe(3);

    const pane = await stage.addPane();
    const elsewhere = (...args) => stage.run("teamlead.sh", ["task", ...args], { pane });
    const { lead, tasks } = (await elsewhere("status")).json;
    expect(lead).toBe(stage.lead.pane_id);
    expect(tasks.map(({ title }) => title).sort()).toEqual(["Add `one.sh`", "Add `two.sh`"]);
    expect((await elsewhere("abandon", "add-one-sh")).json.error).toBe("serves_another");

    const abandoned = await round.task("abandon", "add-one-sh");
    expect([abandoned.exit, abandoned.json.state]).toEqual([0, "abandoned"]);
    expect(await stage.repo.git("rev-parse", "task/add-one-sh")).toBe(verified[0].json.sha);
    const again = await start("one.sh");
    expect(again.json.seats[0].text).toContain(verified[0].json.sha);

    expect((await elsewhere("wait", "add-two-sh", "--take-over")).json.state).toBe("verified");
    expect((await elsewhere("next", "add-two-sh", ...WAIT)).json.state).toBe("merged");
    await eventually(async () => (await round.task("status")).json.lead === pane.pane_id);
  },
  WORKING,
);

scene(
  "a stranger's repository needs the operator's words, and a read-only task pushes nothing",
  async (stage) => {
    const round = await Round.open(stage);
    round.github.set({ login: "visitor", permission: "WRITE" });
    const stopped = await round.start();
    expect([stopped.exit, stopped.json.state]).toEqual([3, "needs_permission"]);
    expect(stage.agents.launches()).toEqual([]);

    const done = await round.reach("finished", await round.start([], "--read-only"));
    expect(done.exit).toBe(0);
    expect(round.github.state.pulls).toEqual([]);
    expect(await round.lastBrief("developer")).toContain("This round is read-only");
    expect(await stage.repo.git("ls-remote", "--heads", "origin")).not.toContain("task/");
    expect(await stage.repo.git("show", "task/add-leap-sh:leap.sh")).toContain("% 400");

    const words = "push & open a PR on acme/app; don't merge $HOME";
    const open = await round.reach("pr_open", await round.start([], "--permission", words, "--until", "pr"));
    expect(await round.lastBrief("developer")).toContain(`not owner; permitted this round: ${words}`);
    expect((await round.start([], "--read-only")).json.error).toBe("task_exists");
    expect((await round.run(open.json.next)).json.state).toBe("finished");
    expect(round.github.state.merges).toEqual([]);
    expect(await stage.repo.git("ls-remote", "--heads", "origin")).toContain("task/");
  },
  WORKING,
);

scene(
  "bad input is refused with its cause, and agents that were not adopted are sent nothing",
  async (stage) => {
    const round = await Round.open(stage);
    const bystander = await stage.addWorker("bystander", { early: true });
    const file = round.taskFile();
    const cases = {
      task_error: ["start", "missing.md"],
      wrong_repository: ["start", "https://github.com/other/repo/issues/3"],
      not_a_repository: ["start", file, "--repo", stage.home],
      bad_branch: ["start", file, "--branch", "main"],
      unknown_ref: ["start", file, "--base", "nowhere"],
      usage_error: ["start", file, "--note-for", "critic=Be kind"],
      program_missing: ["start", file, "--hire", "claude,gemini"],
      too_few_workers: ["start", file],
      unknown_task: ["wait", "nothing"],
    };
    for (const [error, args] of Object.entries(cases)) {
      const { exit, json } = await round.task(...args);
      expect([exit, json.state, json.error]).toEqual([1, "refused", error]);
      if (error === "too_few_workers") expect(json.next).toContain("adopt bystander");
    }
    for (const args of [["start"], ["wait", "--timeout", "soon"], ["recover", "--nonsense"]]) {
      const { exit, json } = await round.task(...args);
      expect([exit, json.state, json.error]).toEqual([1, "refused", "usage_error"]);
      expect(json.next).toContain(`task ${args[0]} --help`);
    }
    round.github.set({ isDown: true });
    const down = await round.task("start", file, ...HIRE);
    expect([down.exit, down.json.state]).toEqual([2, "error"]);
    expect(bystander.input()).toBe("");
    expect(stage.agents.launches()).toHaveLength(1);
    expect((await round.task("status")).json.tasks).toEqual([]);
  },
  WORKING,
);
