import { expect } from "bun:test";
import { chmodSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { scene } from "../fixtures/harness/scene.ts";
import { PROJECT } from "../fixtures/work/project.ts";
import { Round, WORKING } from "../fixtures/work/round.ts";

scene(
  "a copied file keeps its mode and cannot be staged, whatever the worktree's commit ignores",
  async (stage) => {
    const { repo } = stage;
    const copied = [".env", "private/keys/id [1].pem", "private/#notes "];
    // None of this is on the base, whose own rule takes shared.env back.
    stage.write("app/.gitignore", ".env\nprivate/\nshared.env\n");
    stage.write("app/.worktreeinclude", ".env\r\nprivate/\r\nshared.env\r\n");
    for (const file of [...copied, "shared.env"])
      chmodSync(stage.write(join(repo.path, file), "secret"), 0o600);
    chmodSync(join(repo.path, "private"), 0o700);

    const path = join(stage.home, ".worktrees/dev");
    const { exit, stderr } = await stage.run("provision-worktree.sh", [".", "fix-1", path]);
    expect([exit, stderr]).toEqual([0, expect.stringContaining("where git would stage them: shared.env")]);
    const modeOf = (file) => statSync(join(path, file)).mode & 0o777;
    expect([...copied, "private"].map(modeOf)).toEqual([0o600, 0o600, 0o600, 0o700]);
    expect(existsSync(join(path, "shared.env"))).toBe(false);
    await repo.at(path).git("add", "--all");
    expect(await repo.at(path).git("status", "--porcelain")).toBe("");
  },
  { files: { ".gitignore": "!shared.env\n" } },
);

const SECRETS = [
  `ghp_${"aB3d".repeat(9)}`,
  `xoxb-${"1234567890-".repeat(2)}${"aB3d".repeat(6)}`,
  `sk_live_${"aB3d".repeat(6)}`,
  `AIza${"SyB3d".repeat(7)}`,
  `npm_${"aB3d".repeat(9)}`,
  `glpat-${"aB3d".repeat(5)}`,
  "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7",
  "correct horse battery",
];
const ORDINARY = ["KeyError: 'user_id'", "FAIL test_password_reset", "listening on 3000 in production"];

scene(
  "a failed setup or check is quoted with its secrets masked and its errors readable",
  async (stage) => {
    const { ok, refused } = enveloped(stage, "herd-dispatch");
    const pem = `-----BEGIN PRIVATE KEY-----\n${SECRETS[6]}\n-----END PRIVATE KEY-----`;
    const printed = stage.write("printed", [...SECRETS.slice(0, 6), pem, ...ORDINARY, ""].join("\n"));
    stage.write("app/.env", `PORT=3000\nMODE=production\nexport PHRASE="${SECRETS[7]}" # for signing\n`);
    const fail = `cat ${printed}; . ./.env; echo "bad phrase $PHRASE"; exit 1`;
    const expectMasked = (text) => {
      expect(SECRETS.filter((secret) => text.includes(secret))).toEqual([]);
      expect(ORDINARY.filter((line) => !text.includes(line))).toEqual([]);
    };
    await ok("repo --setup", fail);
    expectMasked(JSON.stringify(await refused("assign --kind claude --worktree --message Go")));

    await ok("repo --forget setup --check", `test ! -e leap.sh || test -e CHANGELOG.md || { ${fail}; }`);
    const round = await Round.open(stage);
    await round.reach("merged", await round.start());
    expectMasked(await round.lastBrief("developer"));
    expectMasked(round.calls.map(({ stdout, stderr }) => stdout + stderr).join());
  },
  { ...WORKING, files: { ...PROJECT, ".gitignore": ".env\n", ".worktreeinclude": ".env\n" } },
);
