import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { SEAL, spawnTeam, TEAM } from "../fixtures/team/team.ts";
import { pathOf } from "../tools/executables.ts";

const LEAVE = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";

/** Runs the board on a terminal of the test's own, because a pane shows neither bytes nor modes. */
async function onTerminal(stage, args, env, play) {
  let output = "";
  const decoder = new TextDecoder();
  const data = (_, bytes) => {
    output += decoder.decode(bytes, { stream: true });
  };
  const child = Bun.spawn([pathOf(TEAM), "board", ...args], {
    env: { ...stage.env, HERDR_SOCKET_PATH: stage.server.socket, ...env },
    terminal: { cols: 80, rows: 24, data },
  });
  const take = async (pattern) => {
    await eventually(() => pattern.test(output), `${pattern} in the output`);
    const taken = output;
    output = "";
    return taken;
  };
  try {
    await play({ child, terminal: child.terminal, take });
  } finally {
    child.kill("SIGKILL");
    child.terminal.close();
  }
}

scene("the terminal is restored on every way out", async (stage) => {
  const ways = [
    ["q", 0],
    ["\x1b", 0],
    ["\x03", 0],
    ["SIGINT", 130],
    ["SIGTERM", 143],
    ["SIGHUP", 129],
    ["SIGQUIT", 131],
  ];
  const fresh = new Bun.Terminal({});
  const modes = ({ localFlags, inputFlags, outputFlags }) => [localFlags, inputFlags, outputFlags];
  const cooked = modes(fresh);
  fresh.close();
  for (const [way, exit] of ways) {
    await onTerminal(stage, ["--all"], {}, async ({ child, terminal, take }) => {
      await take(/No workers/);
      expect(modes(terminal)).not.toEqual(cooked);
      if (way.startsWith("SIG")) child.kill(way);
      else terminal.write(way);
      expect(await take(/1049l/)).toEndWith(LEAVE);
      expect([way, await child.exited, modes(terminal)]).toEqual([way, exit, cooked]);
    });
  }
});

scene("a fault restores the terminal first, so that its message can be read", async (stage) => {
  await spawnTeam(stage, { api: {} });
  await onTerminal(stage, ["--all"], {}, async ({ child, take }) => {
    await take(/api/);
    using ledger = new Database(stage.ledgerPath);
    ledger.run("PRAGMA busy_timeout = 30000; ALTER TABLE team_runs RENAME TO lost");
    expect(await take(/_error\]/)).toContain(`${LEAVE}herdr-agent-team: `);
    expect(await child.exited).toBe(1);
  });
});

scene("the board ends when its terminal is closed", async (stage) => {
  await onTerminal(stage, ["--all"], {}, async ({ child, terminal, take }) => {
    await take(/No workers/);
    terminal.close();
    await eventually(() => child.exitCode !== null);
  });
});

scene(
  "the board writes only changed rows, none of a worker's escapes, and no colour under NO_COLOR",
  async (stage) => {
    const team = await spawnTeam(stage, { api: {} });
    const escapes = "\x1b[2J\x1b[31mred\x1b]52;c;aGk=\x07\x9b2J\x1bc";
    stage.write(team.path("inbox/api.md"), `${escapes} words\n${SEAL}\n`);
    await onTerminal(stage, [], { NO_COLOR: "1" }, async ({ terminal, take }) => {
      const first = await take(/red.* words.*2026l$/s);
      const ours = /\x1b\[(?:\?\d+[hl]|\d+H|K|[0127;]+m)/g;
      expect(first.replace(ours, "")).not.toMatch(/\p{Cc}/u);
      const tick = await take(/api.*2026l$/s);
      expect(new Set(tick.match(/\[\d+H/g))).toEqual(new Set(["[4H"]));

      terminal.resize(200, 50);
      expect(await take(/\[50H.*quit/)).toContain("HEADROOM");
      terminal.write("o");
      await take(/Cannot run the pager "less"/);

      await stage.server.stop();
      await take(/Out of date: /);
      await stage.server.start();
      await take(/orphaned/);
    });
    await onTerminal(stage, [], {}, async ({ take }) => {
      expect(await take(/api.*2026l$/s)).toContain("\x1b[31");
    });
  },
  { agents: { turn: "hold" } },
);
