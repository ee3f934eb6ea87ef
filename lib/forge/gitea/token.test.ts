import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeExecutable } from "../../../fixtures/harness/programs.ts";
import { scene } from "../../../fixtures/harness/scene.ts";
import { Round, WORKING } from "../../../fixtures/work/round.ts";

const TOKEN = "0123456789abcdef0123456789abcdef01234567";

function serve(answer) {
  const heard = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      heard.push(`${new URL(request.url).pathname} ${request.headers.get("authorization")}`);
      return answer();
    },
  });
  return { url: server.url.origin, heard, [Symbol.dispose]: () => server.stop(true) };
}

scene("the token goes to the stored server only, whatever a redirect or the origin says", async (stage) => {
  using other = serve(() => Response.json({}));
  using stored = serve(() => Response.redirect(`${other.url}/api/v1/repos/acme/app`, 307));
  const verify = (env) => stage.run("verify-authority.sh", ["."], { env: { TEAMLEAD_TRACE: "1", ...env } });
  await stage.repo.git("remote", "set-url", "origin", `${stored.url}/below/acme/app.git`);
  expect((await stage.run("teamlead.sh", ["repo", "--forge", "forgejo"])).json.forge_url).toBe(
    `${stored.url}/below`,
  );
  await stage.repo.git("remote", "set-url", "origin", `${other.url}/acme/app.git`);

  expect(await verify()).toMatchObject({ exit: 1, stderr: expect.stringContaining("There is no token") });
  const { exit, stderr } = await verify({ FORGEJO_TOKEN: `${TOKEN}\n` });
  expect([exit, stderr.includes("redirects to"), stderr.includes(TOKEN)]).toEqual([2, true, false]);
  expect([stored.heard, other.heard]).toEqual([[`/below/api/v1/repos/acme/app token ${TOKEN}`], []]);
});

scene(
  "a token that Herdr and the lead both have reaches no worker, setup, check or git hook",
  async (stage) => {
    const seen = join(stage.dir, "seen");
    const note = (who) => `echo "${who} $GITEA_TOKEN" >> ${seen}`;
    await stage.run("teamlead.sh", ["repo", "--setup", note("setup"), "--check", note("check")]);
    // The developer's push runs the first hook, and Drover's own git runs both.
    for (const hook of ["pre-push", "post-merge"])
      writeExecutable(join(stage.repo.path, ".git/hooks", hook), `#!/bin/sh\n${note(hook)}\n`);
    const round = new Round(stage);
    await round.reach("finished", await round.start());
    expect(new Set(readFileSync(seen, "utf8").split("\n"))).toEqual(
      new Set(["setup ", "check ", "pre-push ", "post-merge ", ""]),
    );
  },
  { ...WORKING, env: { GITEA_TOKEN: TOKEN } },
);

scene("a token that the pane's shell exports is taken from the agent that starts there", async (stage) => {
  const seen = join(stage.dir, "seen");
  await stage.run("teamlead.sh", ["repo", "--forge", "gitea", "--forge-url", "http://127.0.0.1:1"]);
  stage.shellRc(`export GITEA_TOKEN=${TOKEN} OTHER=kept`);
  stage.script({}, { turn: ["sh", "-c", `echo "$OTHER $GITEA_TOKEN" > ${seen}`], turnMs: 0 });
  expect(
    (
      await stage.run("herd-dispatch", [
        "handoff",
        "--kind",
        "claude",
        "--name",
        "dev",
        "--message",
        "Look around",
      ])
    ).exit,
  ).toBe(0);
  expect(readFileSync(seen, "utf8")).toBe("kept \n");
});
