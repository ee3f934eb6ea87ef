import { expect } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { enveloped } from "../fixtures/harness/envelope.ts";
import { scene } from "../fixtures/harness/scene.ts";

const UNATTENDED = {
  claude: "--permission-mode acceptEdits --allowedTools=Bash,Read,WebFetch,WebSearch",
  codex: "-a never -s workspace-write -c sandbox_workspace_write.network_access=true",
};

async function launched(stage, flags, ...whole) {
  const job = await enveloped(stage, "herd-dispatch").ok(`assign --message Go ${flags}`, ...whole);
  return { ...job, flags: (await stage.worker(job.pane_id)).launch.argv.join(" ") };
}

for (const kind of ["claude", "codex"]) {
  scene(
    `${kind} runs unattended only in the repository that was entrusted, until that is revoked`,
    async (stage) => {
      const { ok } = enveloped(stage, "herd-dispatch");
      const { path } = stage.repo;
      const roots = (name) => [`${path}/.herd-dispatch/jobs/${name}`, `${path}/.git`];
      const added = (name) =>
        kind === "claude"
          ? `--settings {"permissions":${JSON.stringify({ additionalDirectories: roots(name) })}`
          : roots(name)
              .map((root) => `--add-dir ${root}`)
              .join(" ");
      const wary = await launched(stage, `--kind ${kind} --name wary`);
      expect(wary.posture).toMatchObject({
        entrusted: false,
        says: expect.stringContaining("prompt"),
        trust: expect.stringContaining(`trust ${path}`),
      });
      expect(wary.flags).not.toMatch(/--permission-mode|--allowedTools|-a never|network_access/);
      if (kind === "claude") expect(wary.flags).toContain(added("wary"));
      else {
        expect(wary.flags).toEndWith(
          `-c sandbox_workspace_write.writable_roots=${JSON.stringify(roots("wary"))}`,
        );
        expect(wary.flags).not.toContain("--add-dir");
      }

      // Any workflow grants it, also outside Herdr.
      await enveloped(stage, "herd-tower", { pane: null, cwd: stage.home }).ok("trust", path);
      expect((await ok("doctor")).trusted).toBe(true);
      const other = await stage.addRepo("other");
      const [free, inWorktree, elsewhere] = await Promise.all([
        launched(stage, `--kind ${kind} --name free`),
        launched(stage, `--kind ${kind} --name tree --worktree`),
        launched(stage, `--kind ${kind} --name far --cwd`, other.path),
      ]);
      expect(free.flags).toContain(`${UNATTENDED[kind]} ${added("free")}`);
      expect(free.posture).toEqual({ entrusted: true, says: expect.stringContaining("without asking") });
      expect(inWorktree.flags).toContain(UNATTENDED[kind]);
      expect(elsewhere.flags).not.toContain(UNATTENDED[kind]);

      const own = kind === "claude" ? "--permission-mode plan" : "--sandbox read-only";
      const limited = await launched(stage, `--kind ${kind} --name own`, `--args=${own}`);
      expect([limited.flags.includes(own), limited.flags.includes(UNATTENDED[kind])]).toEqual([true, false]);

      await ok("trust --revoke");
      expect((await launched(stage, `--kind ${kind} --name again`)).flags).not.toContain(UNATTENDED[kind]);
    },
  );
}

scene("every other kind gets its own flags for trust, model and effort", async (stage) => {
  const { ok, refused } = enveloped(stage, "herd-dispatch");
  const kinds = [
    ["gemini", "", "--approval-mode yolo --skip-trust --model m --include-directories="],
    ["pi", " --effort high", "--model m --thinking high"],
    ["cursor-agent", "", "--yolo --sandbox disabled --model m"],
    ["grok", "", "--always-approve --model m"],
    ["opencode", "", "--auto --model m"],
    ["claude", " --effort high", "--bare --model m --effort high"],
  ];
  stage.write("home/.config/teamlead/config.json", { profiles: { claude: { entrusted_flags: ["--bare"] } } });
  await ok("trust");
  const tries = kinds.map(async ([kind, more, flags]) => {
    stage.addProgram(kind, `echo "$@" > ${stage.dir}/${kind}.flags; exit 1`);
    expect((await refused(`assign --kind ${kind} --model m${more} --message Go`)).code).toBe("start_failed");
    expect(readFileSync(`${stage.dir}/${kind}.flags`, "utf8")).toStartWith(flags);
  });
  await Promise.all(tries);
});

scene("repo keeps its settings outside the repository, for all of its worktrees", async (stage) => {
  const { ok, refused } = enveloped(stage, "herd-dispatch");
  const first = await ok("repo");
  expect(first).toMatchObject({
    trusted: false,
    setup: [],
    checks: [],
    merge_method: "squash",
    permission: null,
  });
  expect(existsSync(first.file)).toBe(false);

  await ok("repo --merge-method rebase --checks-timeout 2m --check one --check two --permission", "Open PRs");
  await ok("trust");
  await stage.repo.git("worktree", "add", `${stage.dir}/tree`);
  expect(await ok("repo --forget permission --setup make", `${stage.dir}/tree`)).toMatchObject({
    file: first.file,
    trusted: true,
    setup: ["make"],
    checks: ["one", "two"],
    checks_timeout_s: 120,
    merge_method: "rebase",
    permission: null,
  });
  expect([first.file.startsWith(stage.home), await stage.repo.git("status", "--porcelain")]).toEqual([
    true,
    "",
  ]);

  expect((await refused("trust absent")).code).toBe("no_such_folder");
  for (const flag of ["--merge-method=fast", "--setup-timeout=0"])
    expect((await stage.run("herd-dispatch", ["repo", flag])).exit).toBe(2);
  stage.write(first.file, "{ broken");
  expect((await refused("trust")).code).toBe("config_error");
  expect(readFileSync(first.file, "utf8")).toBe("{ broken");
});

scene("a worker can read its repository's settings, and cannot change them", async (stage) => {
  const { pane_id } = await launched(stage, "--kind claude");
  const worker = enveloped(stage, "herd-dispatch", { pane: pane_id });
  for (const line of ["trust", "repo --forget checks", "repo --setup true"])
    expect((await worker.refused(line)).code).toBe("worker_cannot_dispatch");
  expect(await worker.ok("repo")).toMatchObject({ trusted: false, setup: [] });
});
