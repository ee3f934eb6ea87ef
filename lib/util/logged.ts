import { appendFileSync, closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";

export interface Logged {
  exit: number;
  timedOut: boolean;
}

/** Runs a shell command that the user wrote, into a log. At the deadline its whole process group is killed. */
export async function runLogged(
  command: string,
  cwd: string,
  log: string,
  timeoutMs: number,
): Promise<Logged> {
  mkdirSync(dirname(log), { recursive: true, mode: 0o700 });
  appendFileSync(log, `$ ${command}\n`, { mode: 0o600 });
  const output = openSync(log, "a");
  const child = Bun.spawn(["/bin/sh", "-c", command], {
    cwd,
    stdio: ["ignore", output, output],
    detached: true,
  });
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    process.kill(-child.pid, "SIGKILL");
  }, timeoutMs);
  const exit = await child.exited;
  clearTimeout(timer);
  closeSync(output);
  return { exit, timedOut };
}

/** The end of a log of any size. */
export function endOfLog(log: string, bytes = 2000): Promise<string> {
  return Bun.file(log).slice(-bytes).text();
}
