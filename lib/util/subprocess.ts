import { Fault } from "./fault.ts";
import { WITHOUT_FORGE_TOKENS } from "./forge-tokens.ts";
import { redact } from "./redact.ts";
import { shellLine } from "./shell.ts";
import { plain, tail } from "./text.ts";
import { trace } from "./trace.ts";

export interface Finished {
  exit: number;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string;
  timeoutMs?: number;
  /** In a process group of its own, so that it runs to its end when ours is killed. */
  detached?: boolean;
}

export function findProgram(name: string): string {
  const path = Bun.which(name);
  if (path) return path;
  throw new Fault("program_missing", `"${name}" is not on PATH`, {
    next: `Install ${name}, or add its folder to PATH`,
  });
}

/** Runs a program with no shell and a deadline. */
export async function runProgram(name: string, args: string[], options: RunOptions = {}): Promise<Finished> {
  const { cwd, env, input, detached, timeoutMs = 120_000 } = options;
  const line = shellLine(name, ...args);
  trace("run>", line);
  const child = Bun.spawn([findProgram(name), ...args], {
    cwd,
    env: { ...process.env, ...WITHOUT_FORGE_TOKENS, ...env },
    stdio: [input ? Buffer.from(input) : "ignore", "pipe", "pipe"],
    detached,
  });
  // A grandchild can keep the pipes open, so the deadline cannot wait for them.
  const overdue = Promise.withResolvers<never>();
  const timer = setTimeout(() => {
    child.kill("SIGKILL");
    const message = `\`${line}\` gave no answer in ${timeoutMs / 1000} s`;
    overdue.reject(new Fault("program_timeout", message, { kind: "tool", next: line }));
  }, timeoutMs);
  const output = Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
  const [exit, stdout, stderr] = await Promise.race([output, overdue.promise]).finally(() =>
    clearTimeout(timer),
  );
  trace(`run< exit=${exit}`, stdout + stderr);
  return { exit, stdout, stderr };
}

/** Starts a program that outlives this command, and whose output nobody reads. */
export function startProgram(name: string, args: string[], cwd: string): void {
  // It may run a repository's own commands, which must reach neither the lead's Herdr nor the lead's git folder.
  const inherited = Object.entries(process.env).filter(
    ([variable]) => !/^(?:HERDR_|GIT_(?:DIR|WORK_TREE|INDEX_FILE)$)/.test(variable),
  );
  const env = { ...Object.fromEntries(inherited), ...WITHOUT_FORGE_TOKENS, GIT_TERMINAL_PROMPT: "0" };
  Bun.spawn([findProgram(name), ...args], {
    cwd,
    env,
    stdio: ["ignore", "ignore", "ignore"],
    detached: true,
  }).unref();
}

/** What a failed program said, cut to fit in an error. */
export function complaint({ exit, stdout, stderr }: Finished): string {
  return tail(redact(plain(stderr || stdout)).trim(), 600) || `exit ${exit}`;
}
