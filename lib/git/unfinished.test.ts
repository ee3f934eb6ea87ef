import { expect } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { scene } from "../../fixtures/harness/scene.ts";
import { saveWork } from "./unfinished.ts";

const REF = "refs/drover/unfinished/1";
const files = { "kept.txt": "one\n", "removed.txt": "old\n", ".gitignore": ".env\n" };

scene(
  "unfinished work is saved whole, and the worktree, its index and its branch are untouched",
  async (stage) => {
    const tree = stage.repo.at(`${stage.dir}/tree`);
    await stage.repo.git("worktree", "add", "-b", "feat/x", tree.path);
    expect(await saveWork(tree.path, REF)).toBeUndefined();

    stage.write("tree/kept.txt", "staged\n");
    await tree.git("add", "kept.txt");
    stage.write("tree/kept.txt", "edited\n");
    stage.write("tree/new/ü b.txt", "untracked\n");
    stage.write("tree/.env", "secret\n");
    rmSync(`${tree.path}/removed.txt`);
    const gitDir = await tree.git("rev-parse", "--absolute-git-dir");
    stage.write(`${gitDir}/index.lock`, "");
    const state = async () => [
      await tree.git("status", "--short"),
      await tree.git("rev-parse", "HEAD"),
      readFileSync(`${gitDir}/index`),
    ];
    const before = await state();

    const saved = await saveWork(tree.path, REF);
    expect(await state()).toEqual(before);
    expect(await stage.repo.git("ls-tree", "-rz", "--name-only", REF)).toBe(
      ".gitignore\0kept.txt\0new/ü b.txt\0",
    );
    expect(await stage.repo.git("show", `${REF}:kept.txt`)).toBe("edited");
    expect(await saveWork(tree.path, REF)).toEqual(saved);

    rmSync(`${tree.path}/new`, { recursive: true });
    await saveWork(tree.path, REF);
    expect(await stage.repo.git("show", `${REF}^2:new/ü b.txt`)).toBe("untracked");
  },
  { files },
);
