import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { eventually, scene } from "../fixtures/harness/scene.ts";

const HOLDING = { agents: { turn: "hold" }, size: { columns: 200, rows: 50 } };
const start = (name, more) =>
  `start --name ${name} --objective Build-${name} --deliverable Code --verification Tests ${more}`;

async function labels(stage) {
  const { tabs, panes } = (await stage.call("session.snapshot")).snapshot;
  return tabs.map(({ label, tab_id }) => [
    label,
    ...panes.filter((pane) => pane.tab_id === tab_id).map((pane) => pane.label ?? null),
  ]);
}

scene(
  "three workstreams, one of which depends on another, go from start to clean-up",
  async (stage) => {
    const { ok, unmet, refused } = enveloped(stage, "herd-tower");
    const host = await stage.addWorker(null, { kind: "codex", pane: stage.lead.pane_id, early: true });
    await stage.call("tab.rename", { tab_id: stage.lead.tab_id, label: "mine" });
    stage.write("app/dirty-before.txt", "x");
    await ok("trust");
    expect(await ok("init")).toMatchObject({
      host_kind: "codex",
      kind: "codex",
      posture: { entrusted: true },
    });
    expect((await ok("init")).resumed).toBe(true);

    const started = await Promise.all([
      ok(start("api", "--scope src/api --role impl")),
      ok(start("ui", "--scope src/ui --role impl --tier maximum")),
    ]);
    expect(started.map(({ status, agent }) => [status, agent])).toEqual([
      ["working", "t1-api"],
      ["working", "t1-ui"],
    ]);
    expect(started[1].note).toContain("own defaults");
    expect(await ok(start("docs", "--scope docs/*.md --role docs --after api --model m-1"))).toMatchObject({
      state: "held",
      held_by: [{ on: "api", why: "dependency" }],
    });
    await ok(start("api", "--scope src/api --role impl"));
    expect(await labels(stage)).toEqual([
      ["orchestrator", "orchestrator"],
      ["impl", "impl", "impl"],
    ]);
    const [api, ui] = await Promise.all(["t1-api", "t1-ui"].map((name) => stage.worker(name)));
    expect(ui.launch.argv.join(" ")).toContain("-a never -s workspace-write");
    expect(ui.launch.argv.join(" ")).not.toMatch(/--model|effort/);
    expect((await api.assignment()).brief).toMatch(
      /Build-api.*- src\/api.*Code.*Tests.*start no other agents/s,
    );
    expect((await refused("accept --name api")).code).toBe("no_result");
    expect((await ok("wait --timeout 100")).timed_out).toBe(true);

    const waiting = ok("wait --timeout 15m");
    for (const file of ["src/api/a.ts", "src/ui/b.ts", "package.json"]) stage.write(`app/${file}`, "1\n");
    await api.report("API done");
    const woke = await waiting;
    const changes = {
      changed_files: ["src/api/a.ts"],
      outside_scope: ["package.json"],
      in_other_scopes: ["src/ui/b.ts"],
    };
    const result = woke.workstreams.find(({ name }) => name === "api");
    expect([woke.changed, result]).toMatchObject([["api"], { action: "review", ...changes }]);
    expect(readFileSync(result.deliverable, "utf8")).toStartWith("API done");
    expect(await ok("accept --name api")).toMatchObject({
      state: "accepted",
      ...changes,
      launched: [{ name: "docs", status: "working" }],
    });
    const docs = await stage.worker("t1-docs");
    expect(docs.launch.argv.join(" ")).toContain("--model m-1");
    expect((await docs.assignment()).brief).toContain(result.deliverable);

    await ui.finish("First try");
    expect((await ok("wait")).changed).toEqual(["ui"]);
    expect(await ok("result --name ui")).toMatchObject({ result_excerpt: "First try", deliverable: null });
    expect((await ok("prompt --name ui --message", "Add a test")).status).toBe("working");
    expect(ui.prompts()[1]).toStartWith("Add a test");
    expect((await unmet("finish")).lacks).toEqual([
      "workstream_open",
      "workstream_open",
      "verification_missing",
      "review_missing",
    ]);
    const waitingForAll = ok("wait --all");
    await ui.report();
    await docs.report();
    expect((await waitingForAll).changed.sort()).toEqual(["docs", "ui"]);
    for (const name of ["ui", "docs"]) await ok(`accept --name ${name}`);

    await ok("verify --result pass --note make-test");
    await ok("review --note Read --finding Typo");
    stage.write("app/src/api/a.ts", "fixed\n");
    expect((await unmet("finish")).lacks).toEqual(["verification_stale", "review_failed"]);
    await ok(
      "repo --check",
      'until [ -e "$HOME/go" ] || [ ! -d "$HOME" ]; do sleep 0.1; done; grep -x right src/api/a.ts',
    );
    const verify = "verify --result pass --note make-test";
    expect((await unmet(`${verify} --timeout 100`)).error.code).toBe("checks_running");
    stage.write("home/go", "");
    expect(await refused(verify)).toMatchObject({
      code: "checks_failed",
      output: expect.stringContaining("grep"),
    });
    expect((await unmet("finish")).lacks).toContain("verification_stale");
    stage.write("app/src/api/a.ts", "right\n");
    expect((await ok(verify)).checks).toContain("passed");
    await ok("review --note Read");
    await stage.repo.commit({});
    await ok("finish");
    expect(await ok("status")).toMatchObject({ finished: true, review: { passed: true } });

    expect((await ok("cleanup")).would_close.length).toBe(3);
    expect((await stage.call("pane.list")).panes.length).toBe(4);
    expect(await ok("cleanup --yes")).toMatchObject({ closed: { length: 3 }, skipped: [] });
    expect(await labels(stage)).toEqual([["mine", null]]);
    expect([host.input(), api.prompts().length]).toEqual(["", 1]);
    expect((await refused("status")).code).toBe("no_run");
  },
  HOLDING,
);

scene(
  "overlapping work waits its turn, and an owner that loses its work is stopped",
  async (stage) => {
    const { ok, refused } = enveloped(stage, "herd-tower");
    await ok("init --kind claude");
    await ok(start("all", "--scope src --model big"));
    expect((await ok(start("part", "--scope src/x.ts"))).held_by).toEqual([
      { on: "all", why: "scope_overlap" },
    ]);
    expect((await ok(start("look", "--read-only"))).status).toBe("working");
    expect((await ok("result --name look")).scope).toEqual(["."]);
    await ok(start("then", "--scope docs --after all"));
    expect((await refused("prompt --name part --message x")).code).toBe("no_owner");

    const [first, look] = await Promise.all(["t1-all", "t1-look"].map((name) => stage.worker(name)));
    const waiting = ok("wait");
    await look.dialog();
    expect((await waiting).workstreams[2]).toMatchObject({
      status: "blocked",
      result_excerpt: expect.stringContaining("proceed"),
    });
    await first.set({ resetMs: 600_000 });
    await first.limit();
    expect((await ok("wait --name all")).workstreams[0].error).toMatchObject({
      code: "out_of_quota",
      resets: expect.stringMatching(/\d/),
    });

    const reassign = "reassign --name all --kind codex --tier specialist --id once --message Half-done";
    expect(await ok(reassign)).toMatchObject({ agent: "t1-all-2", kind: "codex", status: "working" });
    expect((await ok(reassign)).agent).toBe("t1-all-2");
    expect((await first.condition()).waitsForReset).toBe(false);
    const second = await stage.worker("t1-all-2");
    expect(second.launch.argv).not.toContain("big");
    expect((await second.assignment()).brief).toMatch(/Build-all.*Half-done/s);

    expect((await ok("drop --name all --reason Moot")).launched).toMatchObject([{ name: "part" }]);
    expect((await second.condition()).working).toBe(false);
    expect((await ok("wait --name then")).workstreams[0].error.code).toBe("dependency_dropped");
    expect((await ok("reassign --name then --without all")).status).toBe("working");

    await look.set({ backgroundTasks: 1 });
    expect((await refused("drop --name look --reason Slow")).code).toBe("stop_unconfirmed");
    expect(look.events("answer").map(({ accepted }) => accepted)).toEqual([false]);
    await ok("drop --name look --reason Slow --close");
    await eventually(() => !look.isAlive());
  },
  HOLDING,
);

scene(
  "clean-up checks each entry again, and closes only what is still the run's",
  async (stage) => {
    const { ok, unmet } = enveloped(stage, "herd-tower");
    await ok("init --kind claude");
    const names = ["plain", "renamed", "gone", "busy", "reused"];
    const [plain, renamed, gone, , reused] = await Promise.all(
      names.map((name) => ok(start(name, `--scope ${name}`))),
    );
    expect((await labels(stage)).slice(1).map((tab) => [tab[0], tab.length - 1])).toEqual([
      ["worker", 4],
      ["worker-2", 1],
    ]);
    await ok("wait --all");
    const busy = await stage.worker("t1-busy");
    await eventually(async () => (await ok("cleanup")).would_close.length === 5);

    await stage.call("pane.rename", { pane_id: renamed.pane_id, label: "keep" });
    await stage.call("pane.close", { pane_id: gone.pane_id });
    await busy.work();
    await (await stage.worker("t1-reused")).exit();
    // Typed any sooner, the command would reach the shell as a bracketed paste.
    await eventually(async () => (await stage.screen(reused.pane_id)).trimEnd().endsWith("$"));
    await stage.addWorker(null, { pane: reused.pane_id, kind: "codex", early: true });
    const { closed, skipped } = await unmet("cleanup --yes");
    expect(closed).toMatchObject([{ pane_id: plain.pane_id }]);
    expect(Object.fromEntries(skipped.map(({ workstream, reason }) => [workstream, reason]))).toEqual({
      renamed: "relabelled",
      gone: "already_gone",
      busy: "working",
      reused: "in_other_use",
    });
    await busy.finish();
    await busy.until("idle");
    expect((await ok("cleanup --yes")).closed).toMatchObject([{ workstream: "busy" }]);
    const left = (await stage.call("pane.list")).panes.map(({ pane_id }) => pane_id);
    expect(left.sort()).toEqual([stage.lead, renamed, reused].map(({ pane_id }) => pane_id).sort());
  },
  { size: HOLDING.size },
);

scene(
  "no CLI is substituted, a failed launch waits for the tower, and towers keep apart",
  async (stage) => {
    const { ok, unmet, refused } = enveloped(stage, "herd-tower");
    expect((await enveloped(stage, "herd-tower", { pane: null }).refused("init")).code).toBe("outside_herdr");
    expect((await refused("init")).code).toBe("no_host_agent");
    expect((await refused("init --kind gemini")).code).toBe("program_missing");
    expect((await refused(start("a", "--scope a"))).code).toBe("no_run");
    await ok("init --kind codex");
    const bad = {
      "--scope ../out": "scope_outside",
      "--scope a --after none": "no_such_workstream",
      "--scope a --kind pi": "program_missing",
    };
    for (const [flags, code] of Object.entries(bad))
      expect((await refused(start("a", flags))).code).toBe(code);
    stage.addProgram("codex", "exit 1");
    expect(await unmet(start("a", "--scope a"))).toMatchObject({
      state: "held",
      error: { code: "start_failed" },
    });
    expect((await ok("wait")).changed).toEqual(["a"]);
    expect((await refused(start("a", "--scope b"))).code).toBe("name_taken");
    expect(stage.agents.launches()).toEqual([]);

    stage.script({ nth: 1 }, { startDialog: "trust" });
    const held = await unmet("reassign --name a --kind claude");
    expect(held).toMatchObject({ status: "blocked", delivery: "held" });
    const worker = await stage.worker(held.pane_id);
    await worker.answer();
    expect((await ok("wait")).workstreams).toMatchObject([{ action: "review" }]);
    await ok("accept --name a");
    expect((await ok("prompt --name a --message More")).state).toBe("running");
    expect((await enveloped(stage, "herd-tower", { pane: worker.pane }).refused("init")).code).toBe(
      "worker_cannot_dispatch",
    );

    const other = enveloped(stage, "herd-tower", { pane: await stage.addPane({ place: "tab" }) });
    expect((await other.ok("init --kind claude")).label).toMatch(/.-orchestrator$/);
    const theirs = await other.ok(start("a", "--scope z"));
    expect([theirs.agent, (await labels(stage)).length]).toEqual(["t2-a", 4]);
    await other.ok("wait");
    await other.ok("drop --name a --reason Done");
    expect((await other.ok("cleanup --yes")).closed).toMatchObject([{ agent: "t2-a" }]);
    expect(await other.ok(`init --take-over ${stage.lead.pane_id}`)).toMatchObject({ run: 1, resumed: true });
    expect((await other.ok("status")).workstreams).toMatchObject([{ agent: "t1-a" }]);
    expect((await refused("status")).code).toBe("no_run");
  },
  { size: HOLDING.size },
);

scene(
  "a start that is killed is taken up by the next wait",
  async (stage) => {
    const { ok } = enveloped(stage, "herd-tower");
    await ok("init --kind claude");
    const first = stage.start("herd-tower", start("a", "--scope a").split(" "));
    await eventually(() => stage.agents.launches().length === 1);
    await first.kill();
    expect((await ok("wait")).changed).toEqual(["a"]);
    expect([stage.agents.launches().length, (await stage.worker("t1-a")).prompts().length]).toEqual([1, 1]);
  },
  { agents: { startMs: 2000 } },
);
