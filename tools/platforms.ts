import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import lock from "../package-lock.json";
import { ROOT } from "./executables.ts";
import { run } from "./run.ts";

/** Each platform, and the npm package of its Bun runtime. */
const RUNTIMES = {
  "linux-x64": "@oven/bun-linux-x64",
  "linux-arm64": "@oven/bun-linux-aarch64",
  "darwin-x64": "@oven/bun-darwin-x64",
  "darwin-arm64": "@oven/bun-darwin-aarch64",
} as const;

export type Platform = keyof typeof RUNTIMES;

export const PLATFORMS = Object.keys(RUNTIMES) as Platform[];
export const HOST = `${process.platform}-${process.arch}` as Platform;

/** Fetches the runtime that the lockfile pins, and gives the flags that compile onto it. */
export async function crossFlags(platform: Platform): Promise<string[]> {
  const name = RUNTIMES[platform];
  const { version, integrity } = lock.packages[`node_modules/${name}`];
  const folder = join(ROOT, ".cache/runtimes", platform);
  const tarball = join(folder, `${name.slice(1).replace("/", "-")}-${version}.tgz`);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(tarball)) await run("npm", "pack", `${name}@${version}`, "--pack-destination", folder);
  const found = `sha512-${Bun.SHA512.hash(await Bun.file(tarball).bytes(), "base64")}`;
  if (found !== integrity)
    throw new Error(`${tarball} is not what package-lock.json pins. Delete it and repeat`);
  await run("tar", "-xzf", tarball, "-C", folder);
  return [`--target=bun-${platform}`, `--compile-executable-path=${join(folder, "package/bin/bun")}`];
}
