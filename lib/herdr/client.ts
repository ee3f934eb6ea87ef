import * as v from "valibot";
import { parseLine } from "../util/json-line.ts";
import { converse, request, unlessPaneGone } from "./request.ts";
import {
  EventSchema,
  type Pane,
  PaneSchema,
  type Processes,
  ProcessesSchema,
  type Session,
  SessionSchema,
} from "./schemas.ts";

const SessionReply = v.object({ snapshot: SessionSchema });
const PaneReply = v.object({ pane: PaneSchema });
const ProcessesReply = v.object({ process_info: ProcessesSchema });
const ReadReply = v.object({ read: v.object({ text: v.string() }) });
const RootReply = v.object({ root_pane: PaneSchema });
const AnyReply = v.unknown();

export type Direction = "right" | "down";

/** How a new pane's shell starts. */
export interface Shell {
  cwd: string;
  env?: Record<string, string>;
}

/** The calls that Drover makes. Each passes every id, because Herdr would use the focused pane for a missing one. */
export class Herdr {
  private latest: Session | undefined;

  constructor(readonly socket: string) {}

  private read<S extends v.GenericSchema>(
    method: string,
    params: object,
    schema: S,
  ): Promise<v.InferOutput<S>> {
    return request(this.socket, { method, params, isRead: true }, schema);
  }

  private write<S extends v.GenericSchema>(
    method: string,
    params: object,
    schema: S,
  ): Promise<v.InferOutput<S>> {
    return request(this.socket, { method, params, isRead: false }, schema);
  }

  async session(): Promise<Session> {
    this.latest = (await this.read("session.snapshot", {}, SessionReply)).snapshot;
    return this.latest;
  }

  /** The session as this command last saw it: good for reporting, never for deciding to act. */
  async lastSession(): Promise<Session> {
    return this.latest ?? (await this.session());
  }

  /** Also takes the id that a pane had before it was moved. */
  async pane(pane_id: string): Promise<Pane> {
    return (await this.read("pane.get", { pane_id }, PaneReply)).pane;
  }

  findPane(pane_id: string): Promise<Pane | undefined> {
    return unlessPaneGone(this.pane(pane_id));
  }

  async processes(pane_id: string): Promise<Processes> {
    return (await this.read("pane.process_info", { pane_id }, ProcessesReply)).process_info;
  }

  /** The live screen with its styles, even while a person has scrolled back. Unlike some text reads, it sends no keys. */
  async screen({ pane_id, scroll }: Pick<Pane, "pane_id" | "scroll">): Promise<string> {
    const part = scroll?.offset_from_bottom
      ? { source: "recent", lines: scroll.viewport_rows }
      : { source: "visible" };
    return (await this.read("pane.read", { pane_id, format: "ansi", ...part }, ReadReply)).read.text;
  }

  /** The last rows, scrolled-off ones included. */
  async history(pane_id: string, lines: number): Promise<string> {
    const params = { pane_id, format: "ansi", source: "recent", lines };
    return (await this.read("pane.read", params, ReadReply)).read.text;
  }

  async paste(pane_id: string, text: string): Promise<void> {
    await this.write("pane.send_input", { pane_id, text }, AnyReply);
  }

  async type(pane_id: string, text: string): Promise<void> {
    await this.write("pane.send_text", { pane_id, text }, AnyReply);
  }

  async press(pane_id: string, keys: string[]): Promise<void> {
    await this.write("pane.send_keys", { pane_id, keys }, AnyReply);
  }

  async openWorkspace(label: string, shell: Shell): Promise<Pane> {
    return (await this.write("workspace.create", { label, ...shell, focus: false }, RootReply)).root_pane;
  }

  async openTab(workspace_id: string, label: string, shell: Shell): Promise<Pane> {
    const params = { workspace_id, label, ...shell, focus: false };
    return (await this.write("tab.create", params, RootReply)).root_pane;
  }

  async split(target_pane_id: string, direction: Direction, shell: Shell): Promise<Pane> {
    const params = { target_pane_id, direction, ratio: 0.5, ...shell, focus: false };
    return (await this.write("pane.split", params, PaneReply)).pane;
  }

  /** A tab goes with its last pane, and a workspace with its last tab. */
  async close(pane_id: string): Promise<void> {
    await unlessPaneGone(this.write("pane.close", { pane_id }, AnyReply));
  }

  /** Types the kind's command into the pane's shell, and returns at once. */
  async startAgent(pane_id: string, name: string, kind: string, args: string[]): Promise<void> {
    // Herdr drops the name of an agent that has not been idle by the deadline, so ask for the longest.
    await this.write("agent.start", { pane_id, name, kind, args, timeout_ms: 300_000 }, AnyReply);
  }

  /** Gives `shown`, or why not: `disabled`, `rate_limited`, `no_foreground_client` or `busy`. */
  async notify(title: string, body: string): Promise<string> {
    return (await this.write("notification.show", { title, body }, v.object({ reason: v.string() }))).reason;
  }

  async version(): Promise<string> {
    return (await this.read("ping", {}, v.object({ version: v.string() }))).version;
  }

  async plugins(): Promise<{ plugin_id: string; enabled: boolean }[]> {
    const plugin = v.object({ plugin_id: v.string(), enabled: v.optional(v.boolean(), false) });
    return (await this.read("plugin.list", {}, v.object({ plugins: v.array(plugin) }))).plugins;
  }

  /** Any other call that changes something, for a method that one workflow alone needs. */
  async send(method: string, params: object): Promise<void> {
    await this.write(method, params, AnyReply);
  }

  async nameAgent(target: string, name: string): Promise<void> {
    await this.write("agent.rename", { target, name }, AnyReply);
  }

  async label(what: "pane" | "tab" | "workspace", id: string, label: string): Promise<void> {
    await this.write(`${what}.rename`, { [`${what}_id`]: id, label }, AnyReply);
  }

  /**
   * Calls `cue` when something may have happened to one of these panes. Events can be lost or replayed,
   * so they only say when to look. Returns a function that stops listening.
   */
  listen(paneIds: string[], cue: () => void): () => void {
    const subscriptions = [
      ...paneIds.map((pane_id) => ({ type: "pane.agent_status_changed", pane_id })),
      ...["pane.closed", "pane.exited", "pane.moved"].map((type) => ({ type })),
    ];
    const subscribe = JSON.stringify({ id: "drover", method: "events.subscribe", params: { subscriptions } });
    return converse(this.socket, subscribe, {
      line(text) {
        const data = parseLine(EventSchema, text)?.data;
        // The first line is Herdr's acknowledgement. It cues a look too, for anything that happened before we
        // subscribed.
        if (!data || paneIds.includes(data.previous_pane_id ?? data.pane_id ?? "")) cue();
      },
      end() {},
    });
  }
}
