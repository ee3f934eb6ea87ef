import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { Stage } from "../../fixtures/harness/stage.ts";
import { HERDR } from "../track.ts";
import { profileOf } from "./profile.ts";
import { replay } from "./replay.ts";

const USAGE = `Replays a project's last commits as a backlog, and says where the time went.

make replay REPLAY='CLONE --check COMMAND [options]'

  --check COMMAND   The project's test suite. It runs as you, with no sandbox
  --setup COMMAND   What a new worktree needs first
  --commits N       How many commits (default: 30)
  --tip REF         The last of them (default: HEAD)
  --coupled GLOB    Commits that touch any such file keep their order, as those with a file in common do
  --program NAME    A program from your PATH that the commands need
  --env NAME        A variable of yours that they need. They get no others, and a scratch HOME

The last three can be repeated.`;

const several = { type: "string", multiple: true, default: [] as string[] } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    check: { type: "string" },
    setup: { type: "string" },
    commits: { type: "string", default: "30" },
    tip: { type: "string", default: "HEAD" },
    coupled: several,
    program: several,
    env: several,
  },
});
const [clone] = positionals;
const { check, setup, tip, coupled } = values;
const commits = Number(values.commits);
if (!clone || !check || !Number.isInteger(commits) || commits < 1) {
  console.error(USAGE);
  process.exit(1);
}

const programs = values.program.map((name) => {
  const path = Bun.which(name);
  if (path) return [name, path];
  throw new Error(`"${name}" is not on PATH`);
});
const stage = await Stage.open({
  herdr: HERDR,
  programs: Object.fromEntries(programs),
  env: Object.fromEntries(values.env.map((name) => [name, process.env[name]])),
});
try {
  const project = { path: resolve(clone), tip, commits, setup, check, coupled };
  const { tasks, dependencies, approvals, tree, spans } = await replay(stage, project, (text) =>
    process.stderr.write(text),
  );
  const server = HERDR === "real" ? "real Herdr" : "the simulator";
  console.log(`${tasks} tasks with ${dependencies} dependencies and ${approvals} approvals, on ${server}.`);
  console.log(`The tree is the project's own: ${tree}.\n\n${profileOf(spans)}`);
} finally {
  await stage.close();
}
