import { expect } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DrivenForge } from "../../../fixtures/forges/driven.ts";
import { BARE_ORIGIN, NO_REMOTE } from "../../../fixtures/forges/plain.ts";
import { siteScene } from "../../../fixtures/forges/site.ts";
import { writeExecutable } from "../../../fixtures/harness/programs.ts";

siteScene(NO_REMOTE, "the base does not move over the person's own work", async (stage, site) => {
  const { repo } = stage;
  const forge = new DrivenForge(stage, site);
  const change = await forge.commit("feat/totals", { "README.md": "# Totals\n", "local.cfg": "theirs\n" });
  const before = await repo.commit({ "other.txt": "other\n" });
  await repo.git("config", "merge.autoStash", "true");
  const refusal = async () => {
    const { state, reason } = await forge.land(change);
    expect([state, await repo.git("rev-parse", "main")]).toEqual(["refused", before]);
    return reason;
  };

  const edited = stage.write("app/README.md", "# Mine\n");
  expect([await refusal(), readFileSync(edited, "utf8")]).toEqual([
    expect.stringContaining("README.md"),
    "# Mine\n",
  ]);
  await repo.git("restore", "README.md");

  stage.write("app/.git/info/exclude", "local.cfg\n");
  const ignored = stage.write("app/local.cfg", "mine\n");
  expect([await refusal(), readFileSync(ignored, "utf8")]).toEqual([
    expect.stringContaining("local.cfg"),
    "mine\n",
  ]);
  rmSync(ignored);

  await repo.git("-c", "sequence.editor=sed -i.old s/^pick/edit/", "rebase", "--interactive", "HEAD^");
  await refusal();
  await repo.git("rebase", "--abort");

  await repo.git("switch", "--quiet", "--create", "mine");
  stage.write("app/README.md", "# Mine\n");
  expect(await forge.land(change)).toMatchObject({
    state: "landed",
    commit: await repo.git("rev-parse", "main"),
  });
  expect([await repo.git("branch", "--show-current"), readFileSync(edited, "utf8")]).toEqual([
    "mine",
    "# Mine\n",
  ]);
});

siteScene(
  BARE_ORIGIN,
  "a push that comes in at the last moment stays, and a hook's refusal is told",
  async (stage, site) => {
    const { repo } = stage;
    const forge = new DrivenForge(stage, site);
    const change = await forge.commit("feat/totals", { "totals.txt": "3\n" });
    const theirs = await forge.commit("theirs", { "theirs.txt": "kept\n" });
    const hook = join(repo.path, ".git/hooks/pre-push");
    writeExecutable(
      hook,
      `#!/bin/sh\ngit --git-dir=${repo.origin} update-ref refs/heads/main ${theirs.sha}\n`,
    );
    expect((await forge.land(change)).state).toBe("base_moved");

    writeExecutable(hook, "#!/bin/sh\necho 'No pushes on Fridays' >&2; exit 1\n");
    expect(await forge.land(change)).toEqual({
      state: "refused",
      reason: expect.stringContaining("Fridays"),
    });
    rmSync(hook);
    expect((await forge.land(change)).state).toBe("landed");
    expect(await repo.git("ls-tree", "--name-only", "origin/main")).toBe("README.md\ntheirs.txt\ntotals.txt");
  },
);

siteScene(
  NO_REMOTE,
  "a rebase keeps authors, signs if asked to, and gives way to a squash after a conflict",
  async (stage, site) => {
    const { repo } = stage;
    const forge = new DrivenForge(stage, site);
    const first = await forge.commit("feat/one", { "one.txt": "1\n" });
    const second = await forge.commit("feat/two", { "README.md": "# Two\n" });
    await forge.moveBase({ "README.md": "# Theirs\n" });
    const worktree = repo.at(join(stage.dir, "feat-two"));
    await worktree.git("merge", "--quiet", "--no-edit", "-Xours", "main");
    stage.addProgram("gpg", "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signed");
    await repo.git("config", "commit.gpgSign", "true");
    await repo.git("config", "user.name", "The Operator");

    await forge.land(first, { method: "rebase" });
    expect(await repo.git("cat-file", "commit", "main")).toMatch(
      /author Drover Test.*\ncommitter The Operator.*\ngpgsig signed/,
    );
    const landing = await forge.land(
      { ...second, sha: await worktree.git("rev-parse", "HEAD") },
      { method: "rebase" },
    );
    expect(landing).toMatchObject({ state: "landed", reason: expect.stringContaining("by a squash") });
    expect(await repo.git("show", "main:README.md")).toBe("# Two");
  },
);

siteScene(
  BARE_ORIGIN,
  "an origin that pushes to a server, or whose alias only looks like GitHub, is not the operator's",
  async (stage, site) => {
    const forge = new DrivenForge(stage, site);
    stage.addProgram("ssh", "echo hostname git.example.com");
    for (const change of [
      ["--push", "origin", "https://git.example.com/acme/app.git"],
      ["origin", "github-corp:acme/app"],
    ]) {
      await stage.repo.git("remote", "set-url", ...change);
      expect(await forge.call("authority")).toMatchObject({
        repo: "git.example.com/acme/app",
        authorized: false,
      });
    }
  },
);
