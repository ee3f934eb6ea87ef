import { expect, test } from "bun:test";
import { dependenciesOf } from "../bench/replay/history.ts";
import { replay } from "../bench/replay/replay.ts";
import { coveredMs } from "../bench/replay/spans.ts";
import { scene } from "../fixtures/harness/scene.ts";

test("a change needs the last one to touch each of its files, or any coupled file", () => {
  const changes = [["a.go"], ["README"], ["b.go"], ["README", "a.go"]].map((files) => ({ files }));
  expect(dependenciesOf(changes, [])).toEqual([[], [], [], [0, 1]]);
  expect(dependenciesOf(changes, ["*.go"])).toEqual([[], [], [0], [1, 2]]);
});

test("time that spans share is counted once", () => {
  const spans = [20, 0, 2, 3].map((began, at) => ({ began, ended: [21, 5, 3, 8][at] }));
  expect(coveredMs(spans)).toBe(9);
});

scene(
  "a history with a repeated title, a rename and a CI file is replayed to its own tree",
  async (stage) => {
    const project = await stage.addRepo("project", { "app.lock": "old\n", "notes.txt": "one\n" });
    await project.commit({ "notes.txt": "two\r\n", "logo.bin": "\0\x01" }, "Update");
    await project.commit({ ".github/workflows/ci.yml": "on: push\n" }, "Update");
    await project.git("mv", "notes.txt", "notes é.md");
    await project.commit({}, "Rename the notes");
    const commands = { setup: "echo resolved >> app.lock", check: "grep resolved app.lock" };
    const asked = { path: project.path, tip: "HEAD", commits: 30, coupled: [], ...commands };
    const { spans, ...replayed } = await replay(stage, asked, () => {});
    const tree = await project.git("rev-parse", "HEAD^{tree}");
    expect(replayed).toEqual({ tasks: 3, dependencies: 1, approvals: 1, tree });
    const count = (kind) => spans.filter((span) => span.kind === kind).length;
    expect([count("run"), count("turn"), count("setup")]).toEqual([1, 9, 9 + count("check")]);
  },
);
