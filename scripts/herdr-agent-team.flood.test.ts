import { expect } from "bun:test";
import { eventually, scene } from "../fixtures/harness/scene.ts";
import { spawnTeam } from "../fixtures/team/team.ts";

const SENDERS = ["a", "b", "c", "d", "e"];
const textsOf = (sender) => Array.from({ length: 40 }, (_, at) => `Note ${sender} ${at} ends`);
const LIMIT_MS = 600_000;

scene(
  "200 messages from five senders to a flipping worker arrive once, in each sender's order",
  async (stage) => {
    const team = await spawnTeam(stage, { dev: {} });
    const dev = await team.worker("dev");
    const draining = team.start("wait", "--until", "attention", "--timeout", "1h");
    const sendAll = async (sender) => {
      for (const text of textsOf(sender))
        expect(await team.run("msg", "dev", text)).toMatchObject({ exit: 0 });
    };
    await Promise.all(SENDERS.map(sendAll));
    await eventually(() => dev.prompts().length > 200, "every message", LIMIT_MS);
    await draining.kill();
    const received = dev.prompts().slice(1);
    expect(received).toHaveLength(200);
    for (const sender of SENDERS)
      expect(received.filter((text) => text.startsWith(`Note ${sender} `))).toEqual(textsOf(sender));
  },
  { agents: { turn: "reply", turnMs: 60, flipMs: 25 }, timeoutMs: LIMIT_MS },
);
