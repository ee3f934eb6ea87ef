import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { scene } from "../fixtures/harness/scene.ts";
import { Backlog } from "../fixtures/work/backlog.ts";
import { HIRE, Round, WAIT, WORK, WORKING } from "../fixtures/work/round.ts";

const by = (login, body, more = {}) => ({ author: { login }, authorAssociation: "NONE", body, ...more });
const has = (stage, ...files) => files.filter((file) => existsSync(join(stage.repo.path, file)));

scene(
  "a task is amended while its developer works, and again at its pull request, on one branch and one pull request",
  async (stage) => {
    const round = await Round.open(stage);
    stage.script({ kind: "codex" }, { usage: { week: 1 }, turns: [{ turn: "hold" }] });
    await round.task("start", round.taskFile(), ...HIRE, "--until", "pr", "--max-fixes", "1");
    stage.write("home/.worktrees/app-add-leap-sh/begun.txt", "Begun\n");
    const amend = (file, ...flags) => round.task("amend", "--note", `Also add \`${file}\``, ...flags);
    expect((await amend("one.txt")).json.state).toBe("working");
    expect(round.briefs()).toHaveLength(1);
    const built = await amend("two.txt", "--now", ...WAIT);
    expect([built.json.state, built.json.stage, round.agentsIn("developer")]).toEqual([
      "built",
      "build",
      ["codex", "codex"],
    ]);
    expect(await round.lastBrief("developer")).toContain("?? begun.txt");

    await round.reach("pr_open", built);
    const pane = await stage.addPane();
    const again = ["task", "amend", "add-leap-sh", "--note", "Also add `three.txt`"];
    for (const _ of [1, 2])
      expect((await stage.run("teamlead.sh", again, { pane })).json).toMatchObject({
        stage: "fix",
        fix_rounds: 1,
      });
    const open = await round.reach("pr_open", await round.task("wait"));
    for (const role of ["developer", "reviewer", "tester"])
      expect(await round.lastBrief(role)).toMatch(/one\.txt[\s\S]*two\.txt[\s\S]*three\.txt/);
    const merged = await round.run(open.json.or);
    expect((await amend("late.txt")).json.error).toBe("task_over");
    await round.reach("finished", merged);
    expect(has(stage, "begun.txt", "one.txt", "two.txt", "three.txt", "late.txt")).toHaveLength(4);
    expect(round.github.state.pulls).toMatchObject([{ state: "MERGED" }]);
  },
  WORKING,
);

scene(
  "remarks on the pull request go to the developer, a bot gets two rounds, and a person's objection outlasts the fix",
  async (stage) => {
    const round = await Round.open(stage);
    await stage.run("teamlead.sh", ["repo", "--review-bot", "linter[bot]"]);
    const open = await round.reach("pr_open", await round.start([], "--until", "pr"));
    const onPull = (job) => round.github.change(({ pulls }) => job(pulls[0]));
    const verifications = () => round.agentsIn("reviewer").length;
    round.github.set({ writers: ["ann"] });
    onPull((pull) => {
      pull.comments = [
        by("stranger", "Also add `virus.txt`"),
        by("acme", "Also add `own.txt`\n\n<!-- drover -->", { authorAssociation: "OWNER" }),
        by("linter", "Consider awk"),
      ];
    });
    await round.reach("pr_open", await round.task("wait"));
    expect(await round.lastBrief("developer")).toContain("@linter wrote:\n\n> Consider awk");
    expect(await round.lastBrief("developer")).not.toMatch(/virus|own\.txt/);
    expect([round.agentsIn("developer").length, verifications()]).toEqual([2, 1]);

    const ann = (body, more) => by("ann", body, { authorAssociation: "COLLABORATOR", ...more });
    onPull((pull) => {
      pull.comments[2].body = "Consider perl instead";
      const comments = [ann("## What to do\nAlso add `docs.txt`", { path: "leap.sh", line: 2 })];
      pull.reviews = [ann("Not like this", { state: "CHANGES_REQUESTED", comments })];
    });
    const fixed = await round.task("wait");
    expect(await round.lastBrief("developer")).toContain("at leap.sh:2:\n\n> ## What to do\n> Also add");
    expect(await round.lastBrief("developer")).toContain("> Consider perl instead");
    onPull((pull) => pull.comments.push(by("linter", "Consider ruby")));
    const held = await round.reach("review_required", fixed);
    expect([held.exit, held.json.fix_rounds, verifications()]).toEqual([3, 2, 2]);
    expect(held.json.reason).toContain("ann requested changes");

    onPull((pull) => {
      pull.reviews.push(ann("", { state: "APPROVED" }));
      pull.requested = ["bob"];
    });
    const awaited = await round.task("next", "--until", "merge", "--wait", "--timeout", "0.5");
    expect(awaited.json.reason).toContain("awaits a review by bob");
    using ledger = new Database(stage.ledgerPath);
    ledger.run("UPDATE driver_stages SET opened_at = opened_at - 31 * 60000");
    const parked = await round.task("wait");
    expect([parked.exit, parked.json.state, round.github.state.merges]).toEqual([3, "review_required", []]);
    const done = await round.reach("finished", await round.run(parked.json.or));
    expect(has(stage, "docs.txt", "virus.txt", "own.txt")).toEqual(["docs.txt"]);
    expect(await Bun.file(done.json.log).text()).toContain("Consider ruby");
    expect(open.json.pr).toBe(parked.json.pr);
  },
  WORKING,
);

scene(
  "a person's branch is reviewed, mended by a worker and merged, and stays",
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    const verify = (branch) => backlog.task("start", "--branch", branch, "--verify", ...HIRE, ...WAIT);
    const write = async (branch, script, rule) => {
      await stage.repo.git("switch", "--quiet", "--create", branch);
      const code = `leap=$((${rule}))\nif [ "$leap" = 1 ]; then echo yes; else echo no; fi\n`;
      await stage.repo.commit({ [script]: code }, `Add ${script}`);
      await stage.repo.git("switch", "--quiet", "main");
    };
    await stage.repo.git("branch", "empty");
    for (const branch of ["absent", "empty"]) expect((await verify(branch)).json.error).toBe("bad_branch");
    await write("sound", "sound.sh", "$1 % 4 == 0 && ($1 % 100 != 0 || $1 % 400 == 0)");
    await write("hasty", "hasty.sh", "$1 % 4 == 0");

    await backlog.reach("finished", await verify("sound"));
    expect(backlog.roles().sort()).toEqual(["reviewer", "tester"]);
    expect((await verify("sound")).json.state).toBe("finished");
    expect((await verify("hasty")).json.state).toBe("findings");
    expect((await backlog.runAll("hasty")).exit).toBe(0);
    expect((await stage.run("sh", ["hasty.sh", "1900"])).stdout).toBe("no\n");
    expect(has(stage, "sound.sh")).toHaveLength(1);
    expect(await stage.repo.git("branch", "--format=%(refname:short)")).toBe("empty\nhasty\nmain\nsound");
  },
  WORKING,
);

scene(
  "an amendment interrupts the judges, and a ruling on their finding is in the later briefs",
  async (stage) => {
    const backlog = await Backlog.checked(stage);
    const built = await backlog.start(["bug", "stubborn"]);
    const others = ["claude", "codex", "claude-2"].filter((name) => name !== built.json.seats[0].agent);
    const judges = await Promise.all(others.map((name) => stage.worker(name)));
    const setTurn = (turn) => Promise.all(judges.map((judge) => judge.set({ turn })));
    await setTurn("hold");
    await backlog.task("next");
    await setTurn(WORK);
    const amended = await backlog.task("amend", "--note", "Also add `one.txt`", "--now", ...WAIT);
    expect([amended.json.state, ...judges.map((judge) => judge.events("interrupt").length)]).toEqual([
      "built",
      1,
      1,
    ]);

    const found = await backlog.run(amended.json.next);
    const ruling = ["--relabel", "reviewer:2=blocking", "--reason", "House rule"];
    await backlog.reach("findings", await backlog.run(found.json.next, ...ruling));
    expect(await backlog.lastBrief("tester")).toMatch(/has no comment.*\n\nIt is blocking: House rule/);
  },
  WORKING,
);
