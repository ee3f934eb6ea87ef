import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { isWithin } from "./paths.ts";
import { runProgram } from "./subprocess.ts";

export interface RunningProcess {
  pid: number;
  group: number;
  command: string;
  /** Its working directory, its executable and its open files. */
  paths: string[];
}

/** A process can end at any moment, and another user's cannot be read. Both give nothing. */
function orNothing<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

function fromProc(): RunningProcess[] {
  const describe = (pid: string): RunningProcess[] => {
    const open = orNothing(() => readdirSync(`/proc/${pid}/fd`)).map((descriptor) => `fd/${descriptor}`);
    const paths = ["cwd", "exe", ...open].flatMap((link) =>
      orNothing(() => [readlinkSync(`/proc/${pid}/${link}`)]),
    );
    // The format is `pid (name) state ppid pgrp ...`, and the name may hold spaces and brackets.
    const [, , group] = readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" ");
    const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
    return [{ pid: Number(pid), group: Number(group), command, paths }];
  };
  return readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? orNothing(() => describe(name)) : []));
}

/** Reads `lsof -F`, which prints one field a line, each after a letter that says what it is. */
export function parseLsof(output: string): RunningProcess[] {
  return output
    .split(/^(?=p\d+$)/m)
    .filter(Boolean)
    .map((block) => {
      const lines = block.split("\n");
      const field = (letter: string): string[] =>
        lines.flatMap((line) => (line[0] === letter ? line.slice(1) : []));
      return {
        pid: Number(field("p")),
        group: Number(field("g")),
        command: field("c").join(),
        paths: field("n"),
      };
    });
}

async function fromLsof(): Promise<RunningProcess[]> {
  const args = ["-nPw", "-Fpgcn", "-u", String(process.getuid?.())];
  return parseLsof((await runProgram("/usr/sbin/lsof", args, { cwd: "/" })).stdout);
}

/** Every process but this one. macOS has no /proc. */
export async function otherProcesses(): Promise<RunningProcess[]> {
  const all = process.platform === "linux" ? fromProc() : await fromLsof();
  return all.filter(({ pid }) => pid !== process.pid);
}

/** Whether the process works in this canonical folder, or has a file in it open. */
export function uses({ paths }: RunningProcess, folder: string): boolean {
  return paths.some((path) => path.startsWith(folder) && isWithin(folder, path));
}

/** Gives whether the group had any process. Signal 0 only asks that. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  return orNothing(() => [process.kill(-group, signal)]).length > 0;
}
