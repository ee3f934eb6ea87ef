import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { writeArchive } from "./archive.ts";
import { ROOT } from "./executables.ts";
import { HOST, PLATFORMS } from "./platforms.ts";

const DIST = join(ROOT, "dist");
const LIMIT_MB = 40;

const asked = process.argv.slice(2);
const platforms = PLATFORMS.filter((platform) => asked.length === 0 || asked.includes(platform));
if (platforms.length < asked.length) throw new Error(`The platforms are ${PLATFORMS.join(", ")}`);

rmSync(DIST, { recursive: true, force: true });
const sums: string[] = [];
for (const platform of platforms) {
  const path = await writeArchive(platform, DIST);
  const bytes = await Bun.file(path).bytes();
  const size = bytes.length / 1e6;
  const how = platform === HOST ? "the binaries of make build" : "cross-compiled, and not run";
  console.log(`dist/${basename(path)}  ${size.toFixed(1)} MB  ${how}`);
  if (size > LIMIT_MB) throw new Error(`An archive may be ${LIMIT_MB} MB at most`);
  sums.push(`${Bun.SHA256.hash(bytes, "hex")}  ${basename(path)}\n`);
}
await Bun.write(join(DIST, "SHA256SUMS"), sums.join(""));
