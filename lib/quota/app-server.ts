import { existsSync } from "node:fs";
import * as v from "valibot";
import { version } from "../../package.json";
import { codeOf } from "../util/fault.ts";
import { MIB } from "../util/input.ts";
import { parseLine } from "../util/json-line.ts";
import { shellLine } from "../util/shell.ts";
import { trace } from "../util/trace.ts";
import { type Limits, LimitsSchema, readingsOfLimits } from "./codex-limits.ts";
import { newestReadings, type Reading } from "./reading.ts";

const ARGUMENTS = ["-s", "read-only", "-a", "never", "app-server"];
const DEADLINE_MS = 8000;

const maybeText = v.nullish(v.string());
const maybeNumber = v.nullish(v.number());

const WindowSchema = v.nullish(
  v.pipe(
    v.object({
      usedPercent: v.pipe(v.number(), v.minValue(0)),
      windowDurationMins: maybeNumber,
      resetsAt: maybeNumber,
    }),
    v.transform((window) => ({
      used_percent: window.usedPercent,
      window_minutes: window.windowDurationMins,
      resets_at: window.resetsAt,
    })),
  ),
);

const SnapshotSchema = v.pipe(
  v.object({
    limitId: maybeText,
    limitName: maybeText,
    planType: maybeText,
    primary: WindowSchema,
    secondary: WindowSchema,
    credits: LimitsSchema.entries.credits,
  }),
  v.transform(
    ({ limitId, limitName, planType, ...rest }): Limits => ({
      ...rest,
      limit_id: limitId,
      limit_name: limitName,
      plan_type: planType,
    }),
  ),
);

const ReplySchema = v.object({ id: v.number(), result: v.optional(v.unknown()) });
const ResultSchema = v.object({
  rateLimits: SnapshotSchema,
  rateLimitsByLimitId: v.nullish(v.record(v.string(), SnapshotSchema), {}),
});

type Server = Bun.Subprocess<"pipe", "pipe", "ignore">;

async function askForLimits(server: Server): Promise<unknown> {
  const send = async (message: object): Promise<void> => {
    await server.stdin.write(`${JSON.stringify(message)}\n`);
    await server.stdin.flush();
  };
  await send({ id: 1, method: "initialize", params: { clientInfo: { name: "drover", version } } });
  let unread = "";
  for await (const chunk of server.stdout.pipeThrough(new TextDecoderStream())) {
    const lines = (unread + chunk).split("\n");
    unread = (lines.pop() ?? "").slice(0, MIB);
    for (const line of lines) {
      trace("run<", line);
      const reply = parseLine(ReplySchema, line);
      if (reply?.id === 2) return reply.result;
      if (reply?.id !== 1) continue;
      await send({ method: "initialized" });
      await send({ id: 2, method: "account/rateLimits/read" });
    }
  }
  return undefined;
}

/** Ends its whole process group, since npm's `codex` is a wrapper round the real one. */
async function reap(server: Server): Promise<void> {
  try {
    process.kill(-server.pid, "SIGKILL");
  } catch (error) {
    if (!["ESRCH", "EPERM"].includes(codeOf(error))) throw error;
  }
  await server.exited;
}

/** Asks the `codex` on this process's PATH about the account of a config folder. No answer gives no readings. */
export async function askAppServer(home: string): Promise<Reading[]> {
  const codex = Bun.which("codex", { PATH: process.env.PATH ?? "" });
  if (!codex || !existsSync(home)) return [];
  trace("run>", shellLine(codex, ...ARGUMENTS));
  const server = Bun.spawn([codex, ...ARGUMENTS], {
    cwd: home,
    env: { ...process.env, CODEX_HOME: home },
    stdio: ["pipe", "pipe", "ignore"],
    detached: true,
  });
  const overdue = Promise.withResolvers<undefined>();
  const timer = setTimeout(overdue.resolve, DEADLINE_MS);
  try {
    const result = v.safeParse(ResultSchema, await Promise.race([askForLimits(server), overdue.promise]));
    if (!result.success) return [];
    const { rateLimits, rateLimitsByLimitId } = result.output;
    const others = Object.entries(rateLimitsByLimitId).map(([limit_id, limits]) => ({ ...limits, limit_id }));
    const at = Date.now();
    return newestReadings(
      [rateLimits, ...others].flatMap((limits) => readingsOfLimits(limits, "app-server", at)),
    );
  } finally {
    clearTimeout(timer);
    await reap(server);
  }
}
