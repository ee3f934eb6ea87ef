import { builtInProfile } from "../agents/registry.ts";
import { type Command, command } from "../cli/command.ts";
import { answer, type Envelope, probe } from "../cli/envelope.ts";
import { loadRepoSettings } from "../config/repo.ts";
import { agentOf, callerPane, requireLead } from "../crew/mod.ts";
import { identityOf } from "../git/repository.ts";
import { supportedKinds } from "../herdr/kinds.ts";
import type { Pane } from "../herdr/schemas.ts";
import { caught, Fault } from "../util/fault.ts";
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
