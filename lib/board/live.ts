import { constants } from "node:os";
import { type Crew, withPaneLock } from "../crew/mod.ts";
import { servingWorkers, type Worker } from "../ledger/workers.ts";
import { caught, Fault } from "../util/fault.ts";
import type { Entry } from "./entry.ts";
import { type BoardAction, type BoardSource, Roster } from "./feed.ts";
import { afterFailure, type Controls, type Effect, type Key, press, selectedIn } from "./keys.ts";
import { page, previewReader, reportToPage } from "./preview.ts";
import { headroomReader } from "./snapshot.ts";
import { Terminal } from "./terminal.ts";

const TICK_MS = 1000;
/** How long an exit waits for what is under way. All of it is safe to cut short, and resumes later. */
const PARTING_MS = 10_000;
const SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const;
const DOING = { message: "Sending…", acknowledge: "Acknowledging…", kill: "Killing…", adopt: "Adopting…" };

const told = ({ message, next }: Fault): string => (next ? `${message}. ${next}` : message);

async function freeAgents({ herdr, ledger }: Crew): Promise<string[]> {
  const { agents } = await herdr.session();
  const serving = servingWorkers(ledger, herdr.socket);
  const isTaken = (pane: string, terminal: string): boolean =>
    serving.some(({ terminal_id, lead }) => terminal_id === terminal || lead === pane);
  return agents
    .filter(({ pane_id, terminal_id }) => !isTaken(pane_id, terminal_id))
    .map(({ pane_id, agent, name, cwd }) => [pane_id, agent, name, cwd].filter(Boolean).join("  "));
}

/** Waits until no delivery is under way. Exiting between a paste and its Enter would leave text in a composer. */
function typingOver({ ledger }: Crew): Promise<unknown> {
  const sql = "SELECT * FROM workers WHERE id IN (SELECT worker_id FROM messages WHERE state = 'queued')";
  return Promise.all(ledger.all<Worker>(sql).map((worker) => withPaneLock(worker, async () => {})));
}

/** The board on a terminal: it joins the feeds, the keys and the drawing. */
export class LiveBoard {
  private controls: Controls = {};
  private agents: string[] | undefined;
  private isFrameDue = false;
  private isPaging = false;
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly ended = Promise.withResolvers<number>();
  private readonly leaving = new AbortController();
  private readonly terminal = new Terminal((key) => this.onKey(key));
  private readonly readPreview = previewReader();
  private readonly roster: Roster;
  private readonly withHeadroom: (entries: Entry[]) => Entry[];

  constructor(private readonly source: BoardSource) {
    this.roster = new Roster(source, () => this.redraw());
    this.withHeadroom = headroomReader(source.crew);
  }

  /** Gives the exit code. */
  async run(): Promise<number> {
    const { resolve, reject } = this.ended;
    for (const signal of SIGNALS) {
      // Ctrl-C in a pager is meant for the pager.
      process.on(
        signal,
        () => (this.isPaging && signal === "SIGINT") || resolve(128 + constants.signals[signal]),
      );
    }
    // These calls are not chained, because using `process` as a value stops the build from trimming Bun's runtime.
    process.on("uncaughtException", reject);
    process.on("unhandledRejection", reject);
    process.stdin.on("end", () => resolve(0));
    process.stdout.on("resize", () => this.carryOut({ verb: "redraw" }));
    const tick = (): void => {
      this.roster.renew();
      this.redraw();
    };
    const clock = setInterval(tick, TICK_MS);
    try {
      this.terminal.enter();
      tick();
      return await this.ended.promise;
    } finally {
      clearInterval(clock);
      this.leaving.abort();
      this.roster.close();
      this.terminal.leave();
      const settled = Promise.allSettled(this.underWay).then(() =>
        caught(() => typingOver(this.source.crew)),
      );
      await Promise.race([settled, Bun.sleep(PARTING_MS)]);
    }
  }

  /** One frame serves all that happens in a turn of the event loop, such as a long paste. */
  private redraw(): void {
    if (this.isFrameDue) return;
    this.isFrameDue = true;
    setImmediate(() => {
      this.isFrameDue = false;
      const { controls, agents, roster } = this;
      const rows = roster.entries();
      const entries = rows && this.withHeadroom(rows);
      const report = selectedIn(entries ?? [], controls)?.report;
      const reportText = report && this.readPreview(report);
      const trouble = roster.fault()?.message;
      const heading = this.source.heading();
      this.terminal.show({
        heading,
        entries,
        controls,
        agents,
        reportText,
        trouble,
        isForAll: Boolean(this.source.diff),
        now: Date.now(),
      });
    });
  }

  private onKey(key: Key): void {
    if (this.isPaging || this.leaving.signal.aborted) return;
    const { controls, effect } = press(this.controls, key, this.roster.entries() ?? []);
    this.controls = controls;
    if (effect) this.carryOut(effect);
    this.redraw();
  }

  private carryOut(effect: Effect): void {
    const job = this.perform(effect).finally(() => {
      this.underWay.delete(job);
      this.redraw();
    });
    this.underWay.add(job);
  }

  private async perform(effect: Effect): Promise<void> {
    const { crew, diff } = this.source;
    if (effect.verb === "diff") {
      if (diff) await this.orComplain(async () => this.page("changes.diff", await diff(effect.entry)));
    } else if ("entry" in effect) await this.order(effect);
    else if (effect.verb === "open")
      await this.orComplain(() => this.page(effect.report.path, reportToPage(effect.report)));
    else if (effect.verb === "focus")
      await this.orComplain(() => crew.herdr.send("pane.focus", { pane_id: effect.pane }));
    else if (effect.verb === "quit") this.ended.resolve(0);
    else if (effect.verb === "redraw") this.terminal.forget();
    else this.agents = await freeAgents(this.source.crew).catch(() => undefined);
  }

  private async order(order: BoardAction): Promise<void> {
    this.controls = { ...this.controls, notice: { text: DOING[order.verb] } };
    const result = await caught(() => this.source.carryOut(order));
    this.controls =
      result instanceof Fault
        ? afterFailure(this.controls, order, told(result))
        : { ...this.controls, notice: { text: result } };
  }

  private async orComplain(job: () => Promise<void>): Promise<void> {
    const result = await caught(job);
    if (result instanceof Fault)
      this.controls = { ...this.controls, notice: { text: told(result), isBad: true } };
  }

  private async page(path: string, text: string): Promise<void> {
    if (this.isPaging) return;
    this.isPaging = true;
    this.terminal.leave();
    try {
      await page(path, text, this.leaving.signal);
    } finally {
      this.isPaging = false;
      if (!this.leaving.signal.aborted) this.terminal.enter();
    }
  }
}
