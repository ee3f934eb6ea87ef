import { expect } from "bun:test";
import { GitHub } from "../fixtures/gh/github.ts";
import { scene } from "../fixtures/harness/scene.ts";

scene("only the namespace's owner or an organisation's admin is authorized", async (stage) => {
  const organisations = {
    run: "admin",
    join: "member",
    invited: "pending",
    out: "outsider",
    shut: "forbidden",
  };
  new GitHub(stage.home).set({ login: "Acme", permission: "WRITE", organisations });
  const verify = (slug) => stage.run("verify-authority.sh", [slug], { pane: null });
  expect((await verify("acme/app")).json).toMatchObject({
    repo: "acme/app",
    viewer_login: "Acme",
    owner_login: "acme",
    owner_type: "User",
    namespace_owner: true,
    authorized: true,
    values: { AUTHORITY_STATEMENT: "owner of acme/app", EXTERNAL_PERMISSION: "none" },
  });
  expect((await verify("run/app")).json).toMatchObject({ owner_type: "Organization", authorized: true });
  for (const owner of ["friend", "join", "invited", "out", "shut"]) {
    const result = await verify(`${owner}/app`);
    expect(result).toMatchObject({ exit: 0, json: { viewer_permission: "write", authorized: false } });
    expect(result.stderr !== "").toBe(owner === "shut");
  }
});

scene("a precondition is exit 1, and a question that GitHub cannot answer is exit 2", async (stage) => {
  const github = new GitHub(stage.home);
  const refuses = async (args, exit, words, env) => {
    const stderr = expect.stringMatching(words);
    expect(await stage.run("verify-authority.sh", args, { env })).toMatchObject({ exit, stdout: "", stderr });
  };
  for (const args of [[], ["acme"], ["acme/app/x"], ["acme/.."], ["a/b", "c/d"]])
    await refuses(args, 1, /\nnext: /);
  expect(github.state.calls).toEqual([]);
  await refuses(["acme/app"], 1, /not on PATH/, { GH_BIN: "no-such-gh" });
  github.set({ missing: ["acme/lost"] });
  await refuses(["acme/lost"], 2, /Could not resolve/);
  github.set({ isDown: true });
  await refuses(["acme/app"], 2, /GitHub did not answer/);
  github.set({ isDown: false, login: null });
  await refuses(["acme/app"], 1, /gh auth login/);
});
