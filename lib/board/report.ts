import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { Fault, messageOf } from "../util/fault.ts";
import { MIB, readStart } from "../util/input.ts";
import { plain } from "../util/text.ts";
import type { Report } from "./entry.ts";

/** More than the largest terminal shows. */
const PREVIEW_BYTES = 32 * 1024;
const PAGED_BYTES = 16 * MIB;

const startOf = (path: string, length: number): string =>
  plain(new TextDecoder().decode(readStart(path, length)));

/** Gives a function from a report to its start. It reads again only when the report has changed. */
export function previewReader(): (report: Report) => string {
  let last = { version: "", text: "" };
  return ({ path, modifiedAt }) => {
    const version = `${modifiedAt} ${path}`;
    try {
      if (version !== last.version) last = { version, text: startOf(path, PREVIEW_BYTES) };
      return last.text;
    } catch (error) {
      return `Cannot read it: ${messageOf(error)}`;
    }
  };
}

/** Runs the user's pager on a copy that has no escapes, because a pager may pass them on. */
export async function page({ path }: Report, signal: AbortSignal): Promise<void> {
  const pager = process.env.PAGER || "less";
  const more = statSync(path).size > PAGED_BYTES ? `\n[The report goes on in ${plain(path)}]\n` : "";
  const folder = mkdtempSync(join(tmpdir(), "drover-"));
  try {
    const copy = join(folder, basename(path));
    writeFileSync(copy, startOf(path, PAGED_BYTES) + more, { mode: 0o400 });
    // -F in the user's LESS would close a short report before it could be read.
    const env = { ...process.env, LESS: `${process.env.LESS ?? ""} -+F` };
    const argv = ["/bin/sh", "-c", `exec ${pager} "$1"`, "sh", copy];
    const exit = await Bun.spawn(argv, { env, signal, stdio: ["inherit", "inherit", "inherit"] }).exited;
    if (exit === 126 || exit === 127)
      throw new Fault("program_missing", `Cannot run the pager "${pager}"`, {
        next: `Set PAGER, or open ${path}`,
      });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
