import { checkedText } from "../briefs/pointer.ts";
import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { choice, defaulted, optional, repeated, text, toggle, type Values } from "../cli/options.ts";
import { usageFault } from "../cli/parse.ts";
import { requireKind } from "../crew/mod.ts";
import { Fault } from "../util/fault.ts";
import { readText } from "../util/input.ts";
import { isWithin, requireFolder } from "../util/paths.ts";
import { selfLine } from "../util/shell.ts";
import { PREFERENCES } from "../verbs/flags.ts";
import { advance } from "./advance.ts";
import { leadTower, reopenRun, requireWorkstream, type Tower, workstreamName, workstreamsOf } from "./run.ts";
import { scopeEntry } from "./scope.ts";
import { type Terms, TIERS, type WorkstreamRow } from "./tables.ts";
import { outcomeOf } from "./view.ts";

const OPTIONS = {
  name: workstreamName("The workstream's name in this run"),
  objective: optional(text("TEXT", "What it must achieve")),
  "objective-file": optional(text("FILE", "A file that holds the objective; - is standard input")),
  scope: repeated(text("PATH", "A file, folder or glob that it may change; at least one")),
  "read-only": toggle("It only reads its scope, by default everything, and so overlaps with no other"),
  deliverable: text("TEXT", "What it hands in"),
  verification: text("TEXT", "How its owner shows that it works"),
  boundaries: optional(text("TEXT", "More on what it must leave to others")),
  after: repeated(workstreamName("A workstream that must be accepted first")),
  role: defaulted(workstreamName("The label of its pane, and of the tab that this role shares"), "worker"),
  tier: defaulted(choice(TIERS, "How hard the work is; it picks no model"), "default"),
  kind: optional(text("KIND", "Its CLI, if the user named one other than the run's")),
  ...PREFERENCES,
};

async function termsOf(tower: Tower, values: Values<typeof OPTIONS>): Promise<Terms> {
  const { run } = tower;
  const {
    "objective-file": file,
    deliverable,
    verification,
    boundaries,
    role,
    tier,
    model,
    effort,
    args,
  } = values;
  const objective = file
    ? readText(file, { what: "objective file", code: "bad_objective_file" })
    : values.objective;
  if (!objective?.trim() || (file && values.objective)) {
    throw usageFault("herd-tower start", "Give one objective, with --objective or --objective-file");
  }
  if (values.scope.length === 0 && !values["read-only"])
    throw usageFault("herd-tower start", "Missing --scope");
  const scope = values.scope.length > 0 ? values.scope : [run.top];
  const here = requireFolder(".");
  return {
    objective: checkedText(objective),
    scope: scope.map((typed) => scopeEntry(run.top, isWithin(run.top, here) ? here : run.cwd, typed)),
    readOnly: values["read-only"],
    after: values.after.map((name) => requireWorkstream(tower, name).name),
    kind: await requireKind(tower.crew, values.kind ?? run.kind, values),
    ...{ deliverable, verification, boundaries, role, tier, model, effort, args },
  };
}

export const START: Command = command({
  name: "start",
  summary: "Add a workstream, and launch its worker as soon as nothing holds it",
  options: OPTIONS,
  notes:
    "It is held while its scope overlaps an unfinished workstream's, or one named by --after is not accepted. Safe to repeat.",
  async run(values) {
    const tower = await leadTower();
    const { crew, run } = tower;
    const { name } = values;
    const asked = JSON.stringify(await termsOf(tower, values));
    crew.ledger.transaction(() => {
      const earlier = workstreamsOf(tower).find((each) => each.name === name);
      if (earlier && earlier.asked !== asked) {
        throw new Fault("name_taken", `This run has a workstream "${name}" with other terms`, {
          next: `Choose another name, or tell its owner: ${selfLine("prompt", "--name", name, "--message")} <text>`,
        });
      }
      if (earlier) return crew.ledger.update("tower_workstreams", earlier, { failure: null });
      crew.ledger.insert<WorkstreamRow>("tower_workstreams", { run_id: run.id, name, asked, state: "held" });
      reopenRun(tower);
    });
    return answer(await outcomeOf(tower, name, await advance(tower)));
  },
});
