import { linkSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { version } from "../package.json";
import { compile } from "./compile.ts";
import { NAMES, ROOT } from "./executables.ts";
import { crossFlags, HOST, type Platform } from "./platforms.ts";
import { run } from "./run.ts";

const CONTENTS = [
  ".claude-plugin/*",
  "{LICENSE,*.md,config.schema.json,herdr-plugin.toml,install.sh}",
  "bin/*",
  "docs/**",
  "skills/**",
];

/** The window spans a whole binary, so that the runtime is stored once for all of them. */
const COMPRESSION = "--lzma2=preset=0,dict=128MiB,nice=273";

/** Hard links are safe here, because a build replaces a binary and never writes to it. */
function gather(folder: string): void {
  const files = CONTENTS.flatMap((glob) => [...new Bun.Glob(glob).scanSync({ cwd: ROOT, dot: true })]);
  for (const file of files.filter((each) => !basename(each).startsWith("draft-"))) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    linkSync(join(ROOT, file), join(folder, file));
  }
}

/** Packs the built checkout for one platform into the folder `out`, and gives the archive's path. */
export async function writeArchive(platform: Platform, out: string): Promise<string> {
  const name = `drover-${version}-${platform}`;
  for (const folder of [out, join(ROOT, ".cache")]) mkdirSync(folder, { recursive: true });
  const scratch = mkdtempSync(join(ROOT, ".cache/release-"));
  try {
    gather(join(scratch, name));
    if (platform !== HOST) {
      const flags = await crossFlags(platform);
      for (const executable of NAMES) await compile(executable, join(scratch, name), flags);
    }
    const tar = join(out, `${name}.tar`);
    await run("tar", "-cf", tar, "-C", scratch, name);
    // Threads would cut the stream into blocks, each with its own copy of the runtime.
    await run("xz", "--force", "--threads=1", COMPRESSION, tar);
    return `${tar}.xz`;
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
