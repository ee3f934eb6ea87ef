import { expect } from "bun:test";
import { appendFileSync, readFileSync } from "node:fs";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { SEAL, spawnTeam, TEAM } from "../fixtures/team/team.ts";

const holding = { agents: { turn: "hold" } };
const gist = ({ exit, json }) =>
  [exit, json.verdict, json.worker, json.reason].filter((each) => each !== undefined).join(" ");

scene(
  "the three report conditions follow whole reports and read marks",
  async (stage) => {
    const team = await spawnTeam(stage, { one: {}, two: {} });
    const [one, two] = await team.workers("one", "two");
    for (const args of [
      ["--until", "report:nobody"],
      ["--until", "done"],
      [],
      ["--until", "blocked", "--timeout", "-1"],
    ])
      expect((await team.run("wait", ...args)).exit).toBe(1);
    expect((await team.run("report", "one")).stderr).toContain("no_report");

    const path = stage.write(team.path("inbox/one.md"), "Half a report\n");
    const early = await team.wait("any-report", "1");
    expect([gist(early), early.json.until, early.stdout.trim().split("\n").length]).toEqual([
      "2 timeout",
      "any-report",
      1,
    ]);
    expect((await team.run("inbox")).stdout).toMatch(/^one\tPARTIAL\t/);
    const [any, all] = [team.wait("any-report"), team.wait("all-reports")];
    appendFileSync(path, `\r\n**${SEAL}**\r\n\r\n`);
    expect(gist(await any)).toBe("0 reached one");
    expect((await one.view()).working).toBe(true);

    await team.run("report", "one");
    expect(gist(await team.wait("any-report", "0"))).toBe("2 timeout");
    expect(gist(await team.wait("report:one", "0"))).toBe("0 reached one");
    expect(gist(await team.wait("report:two", "0"))).toBe("2 timeout");
    await two.report();
    expect(gist(await all)).toBe("0 reached");
    await team.run("report", "two");
    await one.report("A second version");
    expect(gist(await team.wait("any-report"))).toBe("0 reached one");

    await stage.server.kill();
    expect(gist(await team.wait("all-reports"))).toBe("0 reached");
    expect((await team.run("inbox", "--unread")).stdout).toMatch(/^one\tREPORT\t.*\tunread\t-\n$/);
    expect((await team.wait("blocked")).exit).toBe(1);
  },
  holding,
);

scene(
  "a report with no closing line counts once its writer is at rest",
  async (stage) => {
    const team = await spawnTeam(stage, { dev: {} });
    stage.write(team.path("inbox/dev.md"), "Status: done\n");
    await (await team.worker("dev")).finish(SEAL);
    expect(gist(await team.wait("report:dev"))).toBe("0 reached dev");
    expect((await team.run("inbox", "--json")).json[0].report_ready).toBe(true);
  },
  holding,
);

scene(
  "after --new-task the old report is archived, and only a new one counts",
  async (stage) => {
    const team = await spawnTeam(stage, { dev: {} });
    const dev = await team.worker("dev");
    await dev.report("The first task");
    await dev.until("idle");
    const { json } = await team.run("msg", "dev", "Now the index", "--new-task", "--json");
    expect(readFileSync(json.targets[0].archived, "utf8")).toStartWith("The first task");
    await eventually(
      async () => gist(await team.wait("report:dev", "0")) === "2 timeout" && dev.prompts().length === 2,
    );
    expect((await dev.assignment(2)).brief).toContain("Now the index");
    await dev.report("The second task");
    expect(gist(await team.wait("report:dev"))).toBe("0 reached dev");
    expect((await team.run("report", "dev", "--head", "1")).stdout).toBe("The second task\n");
  },
  holding,
);

scene(
  "a dialog is blocked and not attention, and interrupts a wait for reports once",
  async (stage) => {
    const team = await spawnTeam(stage, { busy: {}, asked: { agent: "codex" } });
    const asked = await team.worker("asked");
    const reports = team.wait("all-reports");
    await asked.dialog();
    expect(gist(await reports)).toBe("2 interrupted asked blocked");
    const blocked = await team.wait("blocked");
    expect(gist(blocked)).toBe("0 reached asked");
    expect(blocked.json.triage[0].dialog).toContain("Would you like to run");
    expect(gist(await team.wait("attention", "0"))).toBe("2 timeout");
    expect(gist(await team.wait("all-reports", "1"))).toBe("2 timeout");
  },
  holding,
);

scene(
  "failed and orphaned workers end only the waits that need them",
  async (stage) => {
    const team = await spawnTeam(stage, { crashed: {}, closed: {} });
    const [crashed, closed] = await team.workers("crashed", "closed");
    const any = team.wait("any-report");
    await crashed.crash();
    expect(gist(await any)).toBe("2 interrupted crashed failed");
    const terminal = team.wait("all-terminal");
    expect(gist(await team.wait("all-reports"))).toBe("3 dead_worker crashed failed");
    expect(gist(await team.wait("any-report", "0"))).toBe("2 timeout");
    await stage.call("pane.close", { pane_id: closed.pane });
    expect(gist(await terminal)).toBe("0 reached");
    expect(gist(await team.wait("report:closed"))).toBe("3 dead_worker closed orphaned");
    for (const until of ["any-report", "blocked", "attention"]) expect((await team.wait(until)).exit).toBe(3);

    const { workers, triage } = await team.status();
    expect(workers).toMatchObject([
      { lifecycle: "failed", status: "gone" },
      { lifecycle: "orphaned", status: "gone" },
    ]);
    expect(triage.map(({ code }) => code)).toEqual(["failed", "orphaned"]);
    expect((await team.run("inbox", "--json")).json.map((row) => row.stopped_not_done)).toEqual([true, true]);
    for (const { next } of triage)
      expect((await stage.run("/bin/sh", ["-c", next.split("after: ")[1]])).exit).toBe(0);
    expect((await stage.call("workspace.list")).workspaces).toHaveLength(1);
  },
  holding,
);

scene(
  "a worker that stops with no report is STOPPED-NOT-DONE, and the next command revives it",
  async (stage) => {
    const team = await spawnTeam(stage, { dev: {} });
    const stalled = await team.wait("report:dev");
    expect(gist(stalled)).toBe("3 dead_worker dev stalled");
    expect((await team.run("inbox")).stdout).toStartWith("dev\tSTOPPED-NOT-DONE\t");
    const dev = await team.worker("dev");
    await dev.set({ turn: "hold" });
    expect((await stage.run("/bin/sh", ["-c", stalled.json.triage[0].next])).stdout).toBe("dev: delivered\n");
    expect((await team.wait("report:dev", "0")).json).toMatchObject({ verdict: "timeout", triage: [] });
  },
  { agents: { turn: "reply" }, timeScale: 0.3 },
);

scene(
  "a worker that is out of quota is named, with its reset time",
  async (stage) => {
    stage.script(
      { name: "talker" },
      { turn: "reply", reply: "I handled the case where you've hit your usage limit." },
    );
    const team = await spawnTeam(stage, { claude: {}, codex: { agent: "codex" }, talker: {} });
    for (const name of ["claude", "codex"]) {
      const spent = await team.wait(`report:${name}`);
      expect(gist(spent)).toBe(`3 dead_worker ${name} out_of_quota`);
      const { resets, next } = spent.json.triage.find(({ worker }) => worker === name);
      const screen = await stage.screen((await team.worker(name)).pane);
      expect(screen.replace(/\s+/g, " ")).toContain(/\d+(:\d\d)? ?[ap]m/i.exec(resets)[0]);
      expect(next).toContain(`--worker ${name}`);
      expect((await team.run("status")).stdout).toContain(`${name} is out of quota; it resets ${resets}`);
    }
    expect((await team.status()).triage.filter(({ code }) => code === "out_of_quota")).toHaveLength(2);
  },
  { agents: { turn: "limit" } },
);

scene(
  "a wrong directory and a wrong branch are named, and a moved pane is followed",
  async (stage) => {
    const builder = (branch) => ({ role: "builder", branch });
    const team = await spawnTeam(stage, {
      lost: builder("lost"),
      switched: builder("mine"),
      moved: builder("moved"),
    });
    await stage.repo.at(team.path("worktrees/switched")).git("switch", "-c", "other");
    await (await team.worker("lost")).cd(stage.repo.path);
    const moved = await team.worker("moved");
    const destination = { type: "new_tab", workspace_id: stage.lead.workspace_id };
    await stage.call("pane.move", { pane_id: moved.pane, destination });
    const { triage, workers } = await team.status();
    expect(triage).toMatchObject([
      {
        code: "wrong_directory",
        message: `lost runs in ${stage.repo.path}, not in ${team.path("worktrees/lost")}`,
      },
      {
        code: "wrong_branch",
        message: "switched is on other, not on mine",
        next: expect.stringContaining("--worker switched"),
      },
    ]);
    expect(workers[2]).toMatchObject({
      lifecycle: "running",
      pane_id: expect.stringContaining(stage.lead.workspace_id),
    });
    expect((await team.run("msg", "moved", "Still there?")).stdout).toBe("moved: delivered\n");
    expect((await stage.run(TEAM, ["kill", team.dir])).exit).toBe(0);
    expect((await stage.call("pane.list")).panes).toMatchObject([{ pane_id: stage.lead.pane_id }]);
  },
  holding,
);
