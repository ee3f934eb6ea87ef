import type { Usage, UsageScreen } from "../agents/profile.ts";
import { excerpt } from "../agents/rows.ts";
import { Fault } from "../cli/fault.ts";
import { heldFor, until } from "../cli/until.ts";
import type { Worker } from "../ledger/workers.ts";
import type { Crew } from "./crew.ts";
import { glance, requireSight, type Sight } from "./look.ts";
import { holdsLine } from "./obstacle.ts";
import { closeUsageScreen, readyToType, USAGE_KEY, withKeyboard } from "./ready.ts";
import { runSlash } from "./slash.ts";

export interface UsageOptions {
  deadlineMs: number;
  /** Only this many rows, from the bottom, are parsed. */
  lines: number;
  settleMs?: number;
  allowRecovery?: boolean;
}

const MAX_TABS = 3;
const TAB_MS = 1000;
/** A new answer that reads the same as an old one still on screen can only be waited out. */
const SAME_ANSWER_MS = 1500;

/** Reads only an answer to our own command, and only once two reads agree, since a frame can be half drawn. */
function newAnswer(before: Sight, screen: UsageScreen, rows: number): (now: Sight) => Usage | undefined {
  const parse = ({ view }: Sight): Usage | undefined => screen.parse(view.lines.slice(-rows));
  const old = parse(before);
  const waitedOut = heldFor(SAME_ANSWER_MS);
  let previous: Usage | undefined;
  return (now) => {
    const answer = holdsLine(now, screen.command) ? undefined : parse(now);
    const isSteady = Bun.deepEquals(answer, previous);
    previous = answer;
    const moved = !Bun.deepEquals(now.view.transcript, before.view.transcript);
    const isNew = now.view.composer === null || !Bun.deepEquals(answer, old) || waitedOut(moved);
    return isSteady && isNew ? answer : undefined;
  };
}

/** Types the usage command, reads the answer, and closes the screen again whatever it showed. */
export function askUsage(
  crew: Crew,
  worker: Worker,
  screen: UsageScreen,
  options: UsageOptions,
): Promise<Usage> {
  return withKeyboard(worker, async () => {
    const before = await readyToType(crew, worker, {
      line: screen.command,
      allowRecovery: options.allowRecovery,
    });
    const read = newAnswer(before, screen, options.lines);
    const onOtherTab = heldFor(TAB_MS);
    const isOpen = ({ view }: Sight): boolean => view.lines.some((line) => screen.title.test(line));
    let usage: Usage | undefined;
    let latest = before;
    const answered = (now: Sight): boolean => {
      latest = now;
      usage = read(now);
      return usage !== undefined;
    };
    const taken = (now: Sight): boolean =>
      answered(now) || onOtherTab(Boolean(screen.nextTabKeys?.length) && isOpen(now));
    await runSlash(crew, before, { ...options, key: USAGE_KEY, line: screen.command, taken });
    for (let tabs = 0; !usage && screen.nextTabKeys && isOpen(latest) && tabs < MAX_TABS; tabs++) {
      await crew.herdr.press(latest.pane.pane_id, screen.nextTabKeys);
      await until(TAB_MS, async () => answered(await glance(crew, latest)));
    }
    const after = await closeUsageScreen(crew, await requireSight(crew, worker));
    const details = { screen: excerpt(latest.view.lines) };
    if (after.view.dialog !== null) {
      throw new Fault("usage_screen_open", `${worker.name} still shows a panel after ${screen.command}`, {
        next: `Have a person close it in pane ${after.pane.pane_id}`,
        details,
      });
    }
    if (usage) return usage;
    throw new Fault(
      "parse_error",
      `${worker.name} gave no usage figures that can be read for ${screen.command}`,
      {
        next: `Read them by hand in pane ${after.pane.pane_id}`,
        details,
      },
    );
  });
}
