import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { Round, WAIT, WORKING } from "../fixtures/work/round.ts";

const RESET_MS = 25_000;

/** The developer, of this kind, writes half of the change and hits its limit. */
async function spentRound(stage, kinds, settings = {}) {
  const round = await Round.open(stage);
  const [kind] = kinds;
  stage.script({ kind }, { usage: { session: 1, week: 1 }, turns: [{ endsInLimit: true }], ...settings });
  const spent = await round.task("start", round.taskFile(["half"]), "--hire", kinds.join(), ...WAIT);
  expect([spent.exit, spent.json.state]).toEqual([3, "out_of_quota"]);
  expect(spent.json.seats[0]).toMatchObject({ agent: kind, resets: expect.stringContaining("6:4") });
  const worktree = join(stage.home, ".worktrees/app-add-leap-sh");
  return { round, spent, worktree, first: await stage.worker(kind) };
}

scene(
  "a developer hits its limit mid-edit, and a worker of another kind finishes with no line lost",
  async (stage) => {
    stage.script({ kind: "grok" }, { usage: { week: 90 } });
    const { round, spent, worktree, first } = await spentRound(stage, ["claude", "codex", "grok"]);
    const files = ["leap.sh", "README.md"];
    const halves = await Promise.all(files.map((file) => Bun.file(join(worktree, file)).text()));
    expect((await first.view()).lines.join()).toContain("Continuing automatically");

    const built = await round.run(spent.json.next);
    const [{ saved, ...handed }] = built.json.handed_on;
    expect([built.json.state, handed]).toEqual(["built", { role: "developer", from: "claude", to: "codex" }]);
    expect((await first.view()).lines.join()).not.toContain("Continuing automatically");
    for (const told of [saved, worktree, "?? leap.sh", "M README.md"])
      expect(await round.lastBrief("developer")).toContain(told);
    expect((await round.run(spent.json.next)).json.notice).toContain("No step");

    const verified = await round.reach("verified", built);
    expect(verified.json.seats.map(({ agent }) => agent)).toEqual(["grok", "grok"]);
    const done = await round.reach("finished", verified);
    for (const [at, file] of files.entries()) {
      expect(await stage.repo.git("show", `${saved}:${file}`)).toBe(halves[at].trim());
      expect(await Bun.file(join(stage.repo.path, file)).text()).toStartWith(halves[at]);
    }
    expect(first.prompts()).toHaveLength(1);
    expect(await Bun.file(done.json.log).text()).toContain("claude (claude) | no report, replaced");
  },
  WORKING,
);

scene(
  "a developer whose seat was handed on sleeps through its reset, and the gate takes no review from it",
  async (stage) => {
    const { round, spent, first } = await spentRound(stage, ["claude", "codex", "codex"]);
    // The witness hits its limit later and is not stopped, so its reset shows that the other's has passed.
    const witness = await stage.addWorker("witness", { cwd: stage.home, resetMs: RESET_MS, early: true });
    await first.set({ resetMs: RESET_MS });
    await first.limit();
    await witness.limit();
    const verified = await round.reach("verified", await round.run(spent.json.next));
    await witness.event("continue");
    expect(first.events("continue")).toEqual([]);

    const { report, text } = verified.json.seats[0];
    const review = stage.write("review.md", text.replaceAll(report, join(stage.dir, "own.md")));
    const brief = stage.write("brief.md", `- Branch: \`task/add-leap-sh\`\n\nREPORT: ${stage.dir}/own.md\n`);
    await first.set({ turn: ["sh", "-c", `cp ${review} ${stage.dir}/own.md`] });
    const assigning = ["--assignments", '{"reviewer":"claude"}', "--brief", `reviewer=${brief}`];
    await stage.run("teamlead.sh", ["apply", ...assigning, "--common", stage.write("COMMON.md", "Rules.\n")]);
    await stage.run("wait-report.sh", ["claude", join(stage.dir, "own.md")]);
    const gate = await stage.run("teamlead.sh", ["gate", "--branch", "task/add-leap-sh"]);
    expect([gate.exit, gate.stdout]).toEqual([3, expect.stringMatching(/claude.*author/)]);
  },
  WORKING,
);

scene(
  "with nobody to take the seat the lead is told so, and Claude Code goes on by itself at the reset",
  async (stage) => {
    const round = await Round.open(stage);
    stage.script({ kind: "claude" }, { usage: { session: 1, week: 1 }, turns: [{ endsInLimit: true }] });
    const spent = await round.task(
      "start",
      round.taskFile(["half"]),
      "--hire",
      "claude,codex",
      "--fold",
      ...WAIT,
    );
    const refused = await round.run(spent.json.next);
    expect(refused.json).toMatchObject({
      error: "too_few_workers",
      next: expect.stringContaining("--for-reset"),
    });
    const waiting = await round.task("wait", "--for-reset", "--timeout", "1");
    expect([waiting.exit, waiting.json.next]).toEqual([4, expect.stringContaining("--for-reset")]);

    const first = await stage.worker("claude");
    const waited = round.run(spent.json.or);
    await first.set({ resetMs: 500 });
    await first.work(first.prompts()[0]);
    await first.limit();
    await round.reach("merged", await waited);
    expect(round.agentsIn("developer")).toEqual(["claude"]);
  },
  WORKING,
);

scene(
  "Codex, which does not go on by itself, is briefed again once its reset has passed",
  async (stage) => {
    const { round, spent } = await spentRound(stage, ["codex", "claude", "claude"]);
    expect((await round.task("wait", "--for-reset", "--timeout", "1")).exit).toBe(4);
    expect(round.briefs()).toHaveLength(1);

    using ledger = new Database(stage.ledgerPath);
    ledger.run("UPDATE driver_seats SET resets_at = resets_at - 25 * 3600 * 1000");
    await round.reach("merged", await round.run(spent.json.or));
    expect(round.agentsIn("developer")).toEqual(["codex", "codex"]);
    expect(await round.lastBrief("developer")).toContain("?? leap.sh");
  },
  WORKING,
);

scene(
  "a reviewer that runs out is replaced by the tester, and not by the author",
  async (stage) => {
    const round = await Round.open(stage);
    stage.script({ kind: "codex" }, { usage: { week: 80 }, turn: "limit" });
    const built = await round.start();
    const spent = await round.run(built.json.next);
    expect(spent.json.seats[0]).toMatchObject({ role: "reviewer", agent: "codex", state: "out_of_quota" });
    await round.reach("merged", await round.run(spent.json.next));
    expect(round.agentsIn("reviewer")).toEqual(["codex", ...round.agentsIn("tester")]);
  },
  WORKING,
);
