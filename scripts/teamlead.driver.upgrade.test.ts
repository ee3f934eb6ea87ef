import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { rmSync } from "node:fs";
import { scene } from "../fixtures/harness/scene.ts";
import { Round, WAIT, WORK, WORKING } from "../fixtures/work/round.ts";
import { CORE } from "../lib/ledger/schema.ts";
import { DRIVER } from "../lib/teamlead/driver/tables.ts";

/** Rewrites the ledger with only the tables and columns of format 1, and gives it open. */
function asFormat1({ ledgerPath, dir }) {
  const copy = `${dir}/current.db`;
  const current = new Database(ledgerPath);
  current.run("VACUUM INTO ?", [copy]);
  current.close();
  for (const suffix of ["", "-wal", "-shm"]) rmSync(ledgerPath + suffix, { force: true });
  const db = new Database(ledgerPath);
  db.run("PRAGMA journal_mode = WAL");
  for (const { migrations } of [CORE, DRIVER]) db.run(migrations[0]);
  db.run("ATTACH ? AS current", [copy]);
  // Format 1 chose every seat's worker at once. A seat that is vacant here was to follow on a lone judge.
  db.run(`UPDATE current.driver_seats SET worker_id = (SELECT worker_id FROM current.attempts ORDER BY id DESC)
    WHERE worker_id IS NULL`);
  for (const [table] of db.query("SELECT name FROM main.sqlite_master WHERE type = 'table'").values()) {
    const columns = db.query("SELECT name FROM pragma_table_info(?, 'main')").values(table).join();
    if (table !== "driver_members")
      db.run(`INSERT INTO main.${table} SELECT ${columns} FROM current.${table}`);
  }
  db.run("INSERT INTO driver_members SELECT id, 1 FROM main.workers");
  db.run(`CREATE TABLE main.versions (part TEXT PRIMARY KEY, version INTEGER, min_version INTEGER);
    INSERT INTO main.versions VALUES ('core', 1, 1), ('driver', 1, 1); DETACH current`);
  return db;
}

/** Format 1 released through two seats of the developer's worker. Here the first has been briefed. */
function addRelease(db, sha, hold) {
  db.run("INSERT INTO driver_stages (id, task_id, kind, sha, hold) VALUES (9, 1, 'release', ?, ?)", [
    sha,
    JSON.stringify(hold),
  ]);
  for (const mode of ["open", "merge"]) {
    db.run(`INSERT INTO driver_seats (task_id, stage_id, role, mode, worker_id, worktree, report)
      SELECT 1, 9, 'release', '${mode}', worker_id, worktree, report || '.${mode}.md' FROM driver_seats WHERE id = 1`);
  }
  db.run(`CREATE TEMP TABLE briefed AS SELECT * FROM attempts WHERE role = 'developer';
    UPDATE briefed SET id = 99, role = 'release', state = 'open', closed_at = NULL, report = report || '.open.md';
    INSERT INTO attempts SELECT * FROM briefed;
    INSERT INTO driver_notes VALUES (1, 'release', 'Label it')`);
}

scene(
  "a format 1 task whose worker was releasing it is taken over, mended and merged",
  async (stage) => {
    const round = await Round.open(stage);
    const { json } = await round.reach("verified", await round.start());
    const db = asFormat1(stage);
    addRelease(db, json.sha, { state: "clear" });
    db.close();
    round.github.openPull(json.branch);
    round.github.set({ checks: { [json.sha]: [{ name: "test", state: "failure" }] } });

    const built = await round.task("wait");
    expect(built.json).toMatchObject({
      state: "built",
      stage: "fix",
      pr: expect.stringContaining("/pull/1"),
    });
    const done = await round.reach("finished", built);
    expect(round.github.state.pulls).toMatchObject([{ state: "MERGED" }]);
    expect(await Bun.file(done.json.log).text()).toMatch(
      /release \(open\).*no report[\s\S]*release \(merge\).*not briefed/,
    );
  },
  WORKING,
);

scene(
  "a format 1 task that a worker had merged finishes, and keeps the commit that was merged",
  async (stage) => {
    const round = await Round.open(stage);
    const { json } = await round.reach("verified", await round.start());
    round.github.openPull(json.branch);
    round.github.mergePull(1);
    const reason = `https://github.com/acme/app/pull/1 was merged at ${json.sha}`;
    using db = asFormat1(stage);
    addRelease(db, json.sha, { state: "merged", reason });

    expect(await round.task("finish")).toMatchObject({
      exit: 0,
      json: { state: "finished", outcome: reason },
    });
    expect(db.query("SELECT merged_sha FROM driver_tasks").values()).toEqual([[json.sha]]);
    expect((await stage.run("sh", ["leap.sh", "1900"])).stdout).toBe("no\n");
  },
  WORKING,
);

scene(
  "a format 1 task whose lone judge is reviewing, and has yet to test, goes on in a run",
  async (stage) => {
    const round = await Round.open(stage);
    const built = await round.task("start", round.taskFile(), "--hire", "claude,codex", "--fold", ...WAIT);
    const judge = await stage.worker(built.json.seats[0].agent === "claude" ? "codex" : "claude");
    await judge.set({ turn: "hold" });
    await round.task("next");
    asFormat1(stage).close();

    const { seats } = (await round.task("status")).json.tasks[0];
    expect(seats.map(({ state }) => state)).toEqual(["working", "vacant"]);
    await judge.set({ turn: WORK });
    await round.perform(judge);
    expect((await round.task("run", "add-leap-sh")).json.state).toBe("finished");
    expect([round.roles(), round.github.state.merges.length]).toEqual([
      ["developer", "reviewer", "tester"],
      1,
    ]);
  },
  WORKING,
);
