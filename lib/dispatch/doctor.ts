import type { Catalog } from "../agents/catalog.ts";
import { builtInProfile } from "../agents/registry.ts";
import { type Command, command } from "../cli/command.ts";
import { answer, type Envelope, probe } from "../cli/envelope.ts";
import { optional, text } from "../cli/options.ts";
import { loadRepoSettings } from "../config/repo.ts";
import { agentOf, callerPane, requireLead } from "../crew/mod.ts";
import { identityOf } from "../git/repository.ts";
import { supportedKinds } from "../herdr/kinds.ts";
import type { Pane } from "../herdr/schemas.ts";
import { caught, Fault } from "../util/fault.ts";
import { selfLine, shellLine } from "../util/shell.ts";
import { complaint, findProgram, runProgram } from "../util/subprocess.ts";
import { plain } from "../util/text.ts";
import { captainsCrew } from "./jobs.ts";

const selfOf = ({ pane_id, workspace_id, tab_id }: Pane): object => ({ pane_id, workspace_id, tab_id });

async function diagnose(): Promise<Envelope> {
  const crew = captainsCrew();
  const { herdr } = crew;
  const [session, pane] = await Promise.all([herdr.session(), requireLead(crew)]);
  const [supported, processes, screen] = await Promise.all([
    supportedKinds(),
    caught(() => herdr.processes(pane.pane_id)),
    caught(() => herdr.screen(pane)),
  ]);
  const kinds = supported.filter((kind) => Bun.which(builtInProfile(kind).launch.executable));
  const none = new Fault("no_agent_installed", "No CLI that Herdr supports is on PATH", {
    next: "Install one of supported_kinds, or add its folder to PATH",
  });
  const error =
    [processes, screen].find((each) => each instanceof Fault) ?? (kinds.length === 0 ? none : undefined);
  return {
    ok: !error,
    herdr: true,
    self: selfOf(pane),
    captain_agent: pane.agent ?? null,
    captain_status: pane.agent_status,
    agent_count: session.agents.length,
    verbs: {
      "session.snapshot": true,
      "pane.get": true,
      "pane.process_info": !(processes instanceof Fault),
      "pane.read": !(screen instanceof Fault),
    },
    kinds,
    supported_kinds: supported,
    model_kinds: kinds.filter((kind) => builtInProfile(kind).catalog),
    trusted: loadRepoSettings(identityOf(".")).trusted,
    error,
  };
}

export const DOCTOR: Command = command({
  name: "doctor",
  summary: "Check that this pane can dispatch, and list the installed CLIs",
  options: {},
  notes: "`kinds` are installed; `supported_kinds` are all that Herdr can start.",
  run: () => probe(diagnose),
});

export const WHOAMI: Command = command({
  name: "whoami",
  summary: "Show this pane, and Herdr's record of its agent",
  options: {},
  async run() {
    const crew = captainsCrew();
    const session = await crew.herdr.session();
    const pane = (await callerPane(crew, session)) ?? (await requireLead(crew));
    return answer({ ok: true, self: selfOf(pane), agent: agentOf(session, pane) ?? null });
  },
});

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
