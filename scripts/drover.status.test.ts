import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { BoardPane } from "../fixtures/board/board.ts";
import { scene } from "../fixtures/harness/scene.ts";
import { SEAL, spawnTeam } from "../fixtures/team/team.ts";
import { Backlog } from "../fixtures/work/backlog.ts";
import { WORKING } from "../fixtures/work/round.ts";
import { shellLine } from "../lib/util/shell.ts";
import { pathOf } from "../tools/executables.ts";

function dump(stage) {
  using ledger = new Database(stage.ledgerPath, { readonly: true });
  return ["workers", "attempts", "driver_needs"].map((table) => ledger.query(`SELECT * FROM ${table}`).all());
}

scene(
  "status covers every workflow and repository within one screen, and changes nothing",
  async (stage) => {
    const status = async () => (await stage.run("drover", ["status", "--json"], { pane: null })).json;
    expect(await status()).toEqual({ ok: true, needs_you: [], running: [], done: [], days: [] });
    expect(existsSync(stage.ledgerPath)).toBe(false);

    const backlog = await Backlog.checked(stage);
    const files = backlog.files(Object.fromEntries(Array.from({ length: 25 }, (_, at) => [`t${at}.sh`, {}])));
    const other = await stage.addRepo("other");
    const [team] = await Promise.all([
      spawnTeam(stage, { asker: { task: "Index the orders" }, writer: { task: "Write the docs" } }),
      stage.run("herd-dispatch", ["assign", "--kind", "codex", "--name", "job", "--message", "Work"], {
        cwd: other.path,
      }),
      stage.run("drover", ["run", "--timeout", "0", "--hire", "claude,claude", ...files]),
    ]);
    const [asker, job] = [await team.worker("asker"), await stage.worker("job")];
    await team.runWith({ pane: asker.pane }, "msg", "god", "Which \x1b]0;title\x07database?", "--attention");
    stage.write(team.path("inbox/writer.md"), `Status: done\n\n${SEAL}\n`);
    await job.dialog("approval");
    await job.until("blocked");

    const before = dump(stage);
    const { needs_you, running, done } = await status();
    expect(needs_you.map(({ name, state, command }) => [name, state, command]).sort()).toEqual([
      ["25 tasks", "undriven", "drover run"],
      ["asker", "attention", "drover answer asker ANSWER"],
      ["job", "blocked", `herdr agent focus ${job.pane}`],
    ]);
    expect(running).toHaveLength(25);
    expect(done).toMatchObject([{ name: "writer", workflow: "team", repo: stage.repo.path }]);

    const pane = new BoardPane(stage, (await stage.addPane()).pane_id);
    await pane.type(`${shellLine(pathOf("drover"))}\r`);
    const screen = await pane.shows(/Today .*\n\$/);
    expect(screen).toMatch(
      /^\$ .*drover\nNeeds you\n.*Which database\?.*Running\n.*and \d+ more\n\nDone\n✓ writer/s,
    );
    expect(dump(stage)).toEqual(before);

    await stage.run("drover", ["answer", "asker", "Postgres"], { pane: null });
    expect((await status()).needs_you.map(({ name }) => name)).not.toContain("asker");
  },
  { ...WORKING, agents: { turn: "hold" }, size: { columns: 80, rows: 24 } },
);
