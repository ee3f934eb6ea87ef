import * as v from "valibot";

const STATUSES = ["idle", "done", "working", "blocked", "unknown"] as const;
const maybeText = v.nullish(v.string());

export type HerdrStatus = (typeof STATUSES)[number];

const terminal = {
  pane_id: v.string(),
  terminal_id: v.string(),
  workspace_id: v.string(),
  tab_id: v.string(),
  agent_status: v.fallback(v.picklist(STATUSES), "unknown"),
  agent: maybeText,
  cwd: maybeText,
  foreground_cwd: maybeText,
  agent_session: v.nullish(v.object({ value: v.string() })),
};

export const PaneSchema = v.object({
  ...terminal,
  label: maybeText,
  tokens: v.nullish(v.record(v.string(), v.string())),
  scroll: v.nullish(v.object({ offset_from_bottom: v.number(), viewport_rows: v.number() })),
});

const AgentSchema = v.object({
  ...terminal,
  name: maybeText,
  state_change_seq: v.optional(v.number()),
  launch_pending: v.optional(v.boolean(), false),
  interactive_ready: v.optional(v.boolean(), false),
});

const TabSchema = v.object({ tab_id: v.string(), workspace_id: v.string(), label: v.string() });

const LayoutSchema = v.object({
  tab_id: v.string(),
  panes: v.array(
    v.object({ pane_id: v.string(), rect: v.object({ width: v.number(), height: v.number() }) }),
  ),
});

export const SessionSchema = v.object({
  workspaces: v.array(v.object({ workspace_id: v.string(), label: v.string() })),
  tabs: v.array(TabSchema),
  panes: v.array(PaneSchema),
  layouts: v.array(LayoutSchema),
  agents: v.array(AgentSchema),
});

export const ProcessesSchema = v.object({
  shell_pid: v.nullish(v.number()),
  foreground_process_group_id: v.nullish(v.number()),
  foreground_processes: v.nullish(
    v.array(
      v.object({
        pid: v.number(),
        name: v.string(),
        argv: v.nullish(v.array(v.string()), []),
        cwd: maybeText,
      }),
    ),
    [],
  ),
});

export const EnvelopeSchema = v.union([
  v.object({ error: v.object({ code: v.string(), message: v.string() }) }),
  v.object({ result: v.looseObject({}) }),
]);

export const EventSchema = v.object({ data: v.object({ pane_id: maybeText, previous_pane_id: maybeText }) });

export type Pane = v.InferOutput<typeof PaneSchema>;
export type Agent = v.InferOutput<typeof AgentSchema>;
export type Session = v.InferOutput<typeof SessionSchema>;
export type Processes = v.InferOutput<typeof ProcessesSchema>;

/** The folder that a pane's program runs in. */
export const folderOfPane = ({ foreground_cwd, cwd }: Pane | Agent): string | undefined =>
  foreground_cwd ?? cwd ?? undefined;
