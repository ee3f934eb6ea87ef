import { writeFileSync } from "node:fs";
import { emitKeypressEvents, type Interface, type Key as Keypress } from "node:readline";
import { draw, repaint, type Scene } from "./draw.ts";
import type { Key } from "./keys.ts";
import { styled } from "./line.ts";

/** The alternate screen, no cursor, no wrapping, and pastes marked as such. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";
/** How long a lone Escape may still turn out to start an arrow key. */
const ESCAPE_MS = 50;

function keyOf(typed: string | undefined, { name = "", ctrl, meta }: Keypress): Key {
  const isText = typed !== undefined && !ctrl && !meta && !/\p{Cc}/u.test(typed);
  return {
    name: `${ctrl ? "ctrl-" : meta && name !== "escape" ? "alt-" : ""}${name}`,
    text: isText ? typed : "",
  };
}

/** The terminal while the board has it. */
export class Terminal {
  /** Undefined while the terminal is as we found it. */
  private frame: string[] | undefined;

  constructor(onKey: (key: Key) => void) {
    emitKeypressEvents(process.stdin, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
    process.stdin.on("keypress", (typed, keypress) => onKey(keyOf(typed, keypress)));
    process.on("exit", () => this.leave());
  }

  enter(): void {
    this.frame = [];
    process.stdin.setRawMode(true).resume();
    process.stdout.write(ENTER);
  }

  leave(): void {
    if (!this.frame) return;
    this.frame = undefined;
    try {
      writeFileSync(1, LEAVE);
      process.stdin.setRawMode(false).pause();
    } catch {
      // It has hung up, so there is nothing to restore.
    }
  }

  /** Forgets the last frame, so that the next one is drawn in full. */
  forget(): void {
    this.frame &&= [];
  }

  show(scene: Scene): void {
    if (!this.frame) return;
    // A terminal that was never given a size reports none.
    const size = { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
    const frame = draw(scene, size).map((line) => styled(line, !process.env.NO_COLOR));
    const change = repaint(this.frame, frame);
    this.frame = frame;
    if (change) process.stdout.write(change);
  }
}
