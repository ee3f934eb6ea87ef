import * as v from "valibot";
import { converse } from "./connection.ts";
import { parseLine, request, unlessPaneGone } from "./request.ts";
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
const AnyReply = v.unknown();

/** The calls that Drover makes. Every id is explicit, because Herdr fills a missing one from the focus. */
export class Herdr {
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
    return (await this.read("session.snapshot", {}, SessionReply)).snapshot;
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

  /** The live screen with its styles, even while a person has scrolled back. ANSI reads never type. */
  async screen({ pane_id, scroll }: Pick<Pane, "pane_id" | "scroll">): Promise<string> {
    const part = scroll?.offset_from_bottom
      ? { source: "recent", lines: scroll.viewport_rows }
      : { source: "visible" };
    return (await this.read("pane.read", { pane_id, format: "ansi", ...part }, ReadReply)).read.text;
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

  async prompt(target: string, text: string): Promise<void> {
    await this.write("agent.prompt", { target, text }, AnyReply);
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
        // A line that is no event is the acknowledgement: look again, for what happened before it.
        if (!data || paneIds.includes(data.previous_pane_id ?? data.pane_id ?? "")) cue();
      },
      end() {},
    });
  }
}
