import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { scene } from "../fixtures/harness/scene.ts";

const read = (path) => readFileSync(path, "utf8");

scene("a job goes from assign through a follow-up to stop, with one answer file a turn", async (stage) => {
  const { ok, unmet, refused } = enveloped(stage, "herd-dispatch");
  stage.script({}, { turns: [{ turn: "hold" }], report: "Second answer" });
  const input = stage.write("input.md", "\ufeffAdd login.\r\n\r\n    keep(this)\r\n");
  const job = await ok(
    "assign --kind codex --role implementer --model gpt-6 --effort high --message ignored --message-file",
    input,
    "--name",
    "Impl Auth",
    "--args",
    "--search -c 'a=b c'",
  );
  expect(job).toMatchObject({
    name: "impl-auth",
    status: "working",
    mode: "assign",
    delivery: "confirmed",
    deliverable: null,
  });
  expect(job.generation).toMatch(/^[0-9a-f]{16}$/);
  expect(job.posture.entrusted).toBe(false);
  const worker = await stage.worker("impl-auth");
  expect(worker.launch.argv.join("|")).toContain(
    "--search|-c|a=b c|--no-daemon|--model|gpt-6|-c|model_reasoning_effort=high",
  );
  const { brief } = await worker.assignment();
  expect(brief).toStartWith("Add login.\n\n    keep(this)\n\n---\n\nYour role: implementer.");
  expect(brief).toContain("start no other agents");
  expect(read(`${stage.repo.path}/.herd-dispatch/jobs/impl-auth/brief.md`)).toBe(brief);

  expect(await ok("status --name impl-auth")).toMatchObject({
    status: "working",
    agent: { pane_id: worker.pane },
  });
  expect((await unmet("collect --name impl-auth")).error.code).toBe("still_working");
  expect((await unmet("collect --name impl-auth --wait --timeout 100")).error.code).toBe("timeout");
  expect(await ok("watch --timeout 100")).toMatchObject({ timed_out: true, changed: [] });
  expect((await refused("assign --kind codex --name impl-auth --message x")).code).toBe("name_taken");

  const watching = ok("watch");
  await worker.report("First answer");
  expect(await watching).toMatchObject({
    changed: ["impl-auth"],
    jobs: [{ action: "collect", state_change_seq: expect.any(Number) }],
  });
  // A wait that did not return at once would outlast the scene.
  const first = await ok("collect --name impl-auth --wait --timeout 900000");
  expect(first).toMatchObject({ result_source: "file", generation: job.generation, prompt_error: null });
  expect(first.state_change_seq).toBeGreaterThanOrEqual(first.baseline_seq);
  for (const time of ["created_at", "sent_at", "finished_at", "collected_at"])
    expect(first[time]).toMatch(/^[\d-]{10}T[\d:]{8}Z$/);
  expect(read(`${stage.repo.path}/.herd-dispatch/jobs/impl-auth/generation`)).toBe(`${job.generation}\n`);
  expect(first.status).toMatch(/^(idle|done)$/);
  expect(read(first.deliverable)).toStartWith("First answer");
  expect(read(first.result)).toContain("OpenAI Codex");
  expect(await ok("watch --timeout 900000")).toMatchObject({ changed: [], timed_out: false });

  const second = await ok("send --name impl-auth --wait --message", "Now add logout");
  expect(worker.prompts()[1]).toStartWith("Now add logout");
  expect([read(first.deliverable), read(second.deliverable)].map((text) => text.split("\n")[0])).toEqual([
    "First answer",
    "Second answer",
  ]);
  const index = JSON.parse(read(`${stage.repo.path}/.herd-dispatch/index.json`));
  expect(index.jobs["impl-auth"].deliverable).toBe(second.deliverable);
  expect(index.layouts[`${stage.lead.workspace_id}:${stage.lead.pane_id}`].tabs).toEqual([
    { tab_id: job.tab_id, root_pane_id: worker.pane, pane_ids: [worker.pane] },
  ]);
  expect(Object.keys((await ok("list")).jobs)).toEqual(["impl-auth"]);
  expect((await ok("result --name impl-auth --refresh")).preview).toContain("Now add logout");
  expect(await stage.repo.git("status", "--porcelain")).toBe("");

  expect((await refused("stop --name impl-auth")).code).toBe("needs_yes");
  expect(worker.isAlive()).toBe(true);
  expect(await ok("stop --name impl-auth --yes")).toMatchObject({
    stopped: "impl-auth",
    pane_id: worker.pane,
  });
  expect((await stage.call("pane.list")).panes.length).toBe(1);
  expect(await ok("result --name impl-auth")).toMatchObject({
    cached: true,
    deliverable: second.deliverable,
  });
  expect((await ok("status")).jobs).toEqual([]);
  expect(worker.prompts().length).toBe(2);
});

scene(
  "handoff gives the reply without the terminal's chrome, and points at the field guide",
  async (stage) => {
    const { ok, refused } = enveloped(stage, "herd-dispatch");
    const { path } = await ok("note --topic build --message", "make test needs\nTZ=UTC");
    expect((await ok("note --topic build --message", "make test needs TZ=UTC")).added).toBe(false);
    await ok("note --topic build.md --corrects TZ=UTC --message", "No longer");
    expect((await refused("note --topic build --corrects absent --message x")).code).toBe("no_such_entry");
    expect(read(path).replace(/\d{4}-\d\d-\d\d/g, "DAY")).toBe(
      '- DAY: make test needs TZ=UTC\n- DAY, correcting "TZ=UTC": No longer\n',
    );

    await ok("trust");
    const reply = "Use this:\n\nif (a) {\n    b();\n}";
    stage.script({}, { turn: "reply", reply });
    const jobs = await Promise.all(
      ["claude", "claude-code", "codex"].map((kind) => ok(`handoff --kind ${kind} --message Review`)),
    );
    expect(jobs.map(({ name }) => name).sort()).toEqual(["worker-claude", "worker-claude-2", "worker-codex"]);
    for (const job of jobs)
      expect(job).toMatchObject({ result_excerpt: reply, result_source: "pane", deliverable: null });
    const worker = await stage.worker("worker-claude");
    expect(worker.launch.argv).toContain("acceptEdits");
    expect((await worker.assignment()).brief).toMatch(/\.field-guide .*\(build\.md\)/);
  },
  { size: { columns: 200, rows: 50 } },
);

scene(
  "a message can come from standard input, and watch can be narrowed",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-dispatch");
    const other = await stage.addRepo("other");
    await Promise.all([
      enveloped(stage, "herd-dispatch", { stdin: "From a pipe\n" }).ok(
        "assign --kind codex --name a --message -",
      ),
      ok("assign --kind codex --name b --message Go --cwd", other.path),
    ]);
    const a = await stage.worker("a");
    expect((await a.assignment()).brief).toStartWith("From a pipe\n");
    await a.report();
    for (const narrowed of ["--name b", `--cwd ${other.path}`]) {
      expect(await ok(`watch --interval 100 --timeout 300 ${narrowed}`)).toMatchObject({
        timed_out: true,
        jobs: [{ name: "b", action: "wait" }],
      });
    }
    expect(Object.keys((await ok("list --cwd", other.path)).jobs)).toEqual(["b"]);
    const { result } = await ok("collect --name a --lines 3");
    expect(read(result).trimEnd().split("\n").length).toBeLessThanOrEqual(3);
  },
  { agents: { turn: "hold" } },
);

scene("doctor, whoami and models say what is really there", async (stage) => {
  const { ok, refused } = enveloped(stage, "herd-dispatch");
  const { pane_id, tab_id, workspace_id } = stage.lead;
  const doctor = await ok("doctor");
  expect(doctor).toMatchObject({ herdr: true, self: { pane_id, tab_id, workspace_id } });
  expect([doctor.kinds.sort(), doctor.model_kinds.sort()]).toEqual([
    ["claude", "codex", "grok"],
    ["codex", "grok"],
  ]);
  expect(doctor.supported_kinds).toContain("cursor");
  expect(await ok("whoami")).toMatchObject({ self: { pane_id }, agent: null });

  const outside = enveloped(stage, "herd-dispatch", { pane: null });
  expect((await outside.refused("doctor")).code).toBe("outside_herdr");
  expect((await outside.ok("models --kind codex --match 5.5")).models.map(({ id }) => id)).toEqual([
    "gpt-5.5",
  ]);
  expect((await refused("models --kind claude")).code).toBe("no_model_listing");
  expect((await refused("models --kind cursor-agent")).code).toBe("program_missing");
  const listing = 'echo "Default model: g-2"; echo "Available models:"; echo "  - g-1"; echo "  * g-2"';
  stage.addProgram("grok", `if [ "$1" = --help ]; then echo "  models  List them"; else ${listing}; fi`);
  expect(await ok("models --kind", "Grok Build")).toMatchObject({ kind: "grok", default: "g-2", total: 2 });
  stage.addProgram("grok", `[ "$1" = --help ] || claude "$1"`);
  expect((await refused("models --kind grok")).code).toBe("no_model_listing");
  expect(stage.agents.launches()).toEqual([]);
});

scene("bad input is refused by name, and leaves nothing behind", async (stage) => {
  const { refused } = enveloped(stage, "herd-dispatch");
  const cases = {
    "assign --kind codex": "message_missing",
    "assign --kind codex --message-file absent.md": "bad_message_file",
    "assign --kind nosuch --message x": "unknown_kind",
    "assign --kind gemini --message x": "program_missing",
    "assign --kind cursor --effort high --message x": "no_effort_mapping",
    "assign --kind codex --model a --args=-m --message x": "model_given_twice",
    "assign --kind codex --cwd absent --message x": "no_such_folder",
    [`assign --kind codex --cwd ${stage.home} --worktree --message x`]: "not_a_repository",
    "send --name nobody --message x": "no_such_job",
    "collect --name nobody": "no_such_job",
    "status --name nobody": "no_such_job",
  };
  for (const [line, code] of Object.entries(cases))
    expect([line, (await refused(line)).code]).toEqual([line, code]);
  expect((await stage.run("herd-dispatch", ["assign", "--kind", "codex", "--name", "???"])).exit).toBe(2);
  expect((await stage.call("pane.list")).panes.length).toBe(1);
});

scene(
  "watch returns the third worker's dialog while the first still works, then quota and crashes",
  async (stage) => {
    const { ok, unmet, refused } = enveloped(stage, "herd-dispatch");
    const names = ["one", "two", "three"];
    await Promise.all(names.map((name) => ok(`assign --kind codex --name ${name} --message Go`)));
    const [one, two, three] = await Promise.all(names.map((name) => stage.worker(name)));
    const watching = ok("watch --timeout 15m");
    await three.dialog();
    const { changed, jobs } = await watching;
    expect(changed).toEqual(["three"]);
    expect(jobs.find(({ name }) => name === "one").status).toBe("working");
    expect(jobs.find(({ name }) => name === "three").result_excerpt).toContain("Would you like to run");

    // No deadline is so short that a dialog passes for work.
    expect((await ok("watch --timeout 1")).changed).toEqual(["three"]);

    const typed = three.input();
    expect((await refused("send --name three --message Stop")).code).toBe("agent_blocked");
    expect(three.input()).toBe(typed);
    await ok("send --name three --force --message Stop");
    expect(three.events("answer").map(({ accepted }) => accepted)).toEqual([false]);
    expect(three.prompts()[1]).toStartWith("Stop");

    await two.limit();
    const { error } = await unmet("collect --name two --wait");
    expect(error.code).toBe("out_of_quota");
    expect(error.resets).toMatch(/\d:\d\d/);
    await one.crash();
    expect(await unmet("collect --name one --wait")).toMatchObject({
      status: "unknown",
      error: { code: "worker_gone" },
    });
  },
  { agents: { turn: "hold" }, size: { columns: 300, rows: 50 } },
);
