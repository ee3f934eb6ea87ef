import type { Catalog } from "../agents/catalog.ts";
import { builtInProfile } from "../agents/registry.ts";
import { type Command, command } from "../cli/command.ts";
import { type Envelope, probe } from "../cli/envelope.ts";
import { optional, text } from "../cli/options.ts";
import { Fault } from "../util/fault.ts";
import { selfLine, shellLine } from "../util/shell.ts";
import { complaint, findProgram, runProgram } from "../util/subprocess.ts";
import { plain } from "../util/text.ts";

const PROBE = { timeoutMs: 30_000, env: { NO_COLOR: "1" } };
const MAX_MODELS = 100;
const ASK = "Leave --model out to use the CLI's own default, or ask the user for the id. Do not guess one";

async function catalogOf(kind: string, executable: string): Promise<Catalog> {
  const { catalog } = builtInProfile(kind);
  const isOffered = async ({ args }: Catalog): Promise<boolean> => {
    const { stdout, stderr } = await runProgram(executable, ["--help"], PROBE);
    return new RegExp(`^\\s+(?:${executable} )?${args[0]}\\b`, "m").test(plain(stdout + stderr));
  };
  if (catalog && (!catalog.mayChat || (await isOffered(catalog)))) return catalog;
  throw new Fault("no_model_listing", `No command is known with which ${kind} lists its models`, {
    next: ASK,
  });
}

async function listModels(values: { kind: string; match: string | undefined }): Promise<Envelope> {
  const { kind, launch } = builtInProfile(values.kind);
  const { args, parse } = await catalogOf(kind, launch.executable);
  const finished = await runProgram(launch.executable, args, PROBE);
  const all = parse(plain(finished.stdout || finished.stderr));
  const line = [launch.executable, ...args];
  if (all.length === 0) {
    throw new Fault("no_models", `\`${shellLine(...line)}\` listed no models: ${complaint(finished)}`, {
      next: `The user may have to sign in to ${kind}. ${ASK}`,
    });
  }
  const wanted = all.filter(({ id }) => id.toLowerCase().includes(values.match?.toLowerCase() ?? ""));
  return {
    ok: true,
    kind,
    binary: findProgram(launch.executable),
    command: line,
    default: all.find((model) => model.default)?.id ?? null,
    models: wanted.toSorted((a, b) => Number(b.default) - Number(a.default)).slice(0, MAX_MODELS),
    total: wanted.length,
    ...(wanted.length > MAX_MODELS && { next: `${selfLine("models", "--kind", kind, "--match")} <text>` }),
    ...(finished.exit !== 0 && { returncode: finished.exit, warning: complaint(finished) }),
  };
}

export const MODELS: Command = command({
  name: "models",
  summary: "List the model ids that one installed CLI offers",
  options: {
    kind: text("KIND", "The CLI to ask"),
    match: optional(text("TEXT", "Keep only the ids that contain this")),
  },
  notes: `At most ${MAX_MODELS} ids are printed, the default first. This verb works outside Herdr too.`,
  run: (values) => probe(() => listModels(values)),
});
