import { describe, expect, test } from "bun:test";
import { builtInProfile } from "./registry.ts";

// Layouts of which there is no capture: older versions, and Grok. The current ones are in screens.test.ts.
const parser = (kind) => (screen) => builtInProfile(kind).usage.parse(screen.split("\n"));
const windows = (usage) => usage?.windows.map(Object.values);

describe("Claude Code", () => {
  const parse = (rows) => parser("claude")(`   Settings  Status   Config   Usage   Stats\n${rows}`);

  test("the older wide layout has the cost first, a promotion and a model's own window", () => {
    const usage = parse(`
   Session
   Total cost:  $1.20

   Current session
   ████▌                      8.5% used
   Resets 12:49am (Europe/Oslo)

   +50% weekly limits promo through Sep 13
   Current week (all models)
   ██████████                 21% used
   Resets Sep 5 at 11:59pm (Europe/Oslo)

   Current week (Sonnet only)
   ████████████████████████   100% used

   What's contributing to your limits usage?
   Current week (subagents)
   77% used`);
    expect(windows(usage)).toEqual([
      ["Current session", 8.5, "12:49am (Europe/Oslo)"],
      ["Current week (all models)", 21, "Sep 5 at 11:59pm (Europe/Oslo)"],
      ["Current week (Sonnet only)", 100, null, "Sonnet"],
    ]);
  });

  test.each([
    "Resets Sep 5 at 11:59pm (Europe/Oslo)",
    "Resets\n   Sep 5 at 11:59pm (Europe/Oslo)",
    "Resets Sep 5 at\n   11:59pm (Europe/Oslo)",
    "Resets Sep 5 at 11:59pm\n   (Europe/Oslo)",
  ])("the narrow layout wraps as %j", (resets) => {
    const usage = parse(`   Current week (all models) · ${resets}\n   ███▌\n\n   12% used`);
    expect(windows(usage)).toEqual([["Current week (all models)", 12, "Sep 5 at 11:59pm (Europe/Oslo)"]]);
  });

  test("a heading never takes another's figure, or prose's", () => {
    const usage = parse("   Current session\n\n   Current week (all models)\n   ██ 40% used");
    expect(windows(usage)).toEqual([["Current week (all models)", 40, null]]);
    expect(parse("   Current session\n   Unavailable just now\n   40% used")).toBeUndefined();
  });

  test("an impossible figure, a screen that is loading and a quoted screen give no reading", () => {
    expect(parse("   Current session\n   ██ 140% used")).toBeUndefined();
    expect(parse("   Loading usage data…\n   Estimated cost: $0.01")).toBeUndefined();
    expect(parser("claude")("● It said:\n  Current session\n  ██ 40% used")).toBeUndefined();
  });
});

describe("Codex", () => {
  const parse = parser("codex");
  const box = (...rows) =>
    ["╭────╮", ...["Account:  dev@example.com (Pro)", ...rows].map((row) => `│  ${row}  │`), "╰────╯"].join(
      "\n",
    );

  test("the older box gives what is left, and a model's section follows the account's windows", () => {
    const usage = parse(
      box(
        "Weekly limit:   [██████████░░] 87% left (resets 17:26 on 7 Sep)",
        "Credits:        1,250 credits",
        "GPT-5.3-Codex-Spark limit:",
        "5h limit:       [░░░░░░░░░░░░] 0% left",
        "                (resets 22:10)",
      ),
    );
    expect(usage).toMatchObject({ plan: "Pro", credits: 1250 });
    expect(windows(usage)).toEqual([
      ["Weekly limit", 13, "17:26 on 7 Sep"],
      ["GPT-5.3-Codex-Spark 5h limit", 100, "22:10", "GPT-5.3-Codex-Spark"],
    ]);
  });

  test("only the last box counts, even while it is half drawn", () => {
    const old = box("5h limit: 90% left", "Weekly limit: 90% left");
    expect(windows(parse(`${old}\n${box("Weekly limit: 20% left")}`))).toEqual([["Weekly limit", 80, null]]);
    expect(parse(`${old}\n${box()}`)).toBeUndefined();
  });

  test("a box whose top has scrolled off is still read", () => {
    expect(windows(parse("│  Daily limit: 25% left  │\n╰────╯"))).toEqual([["Daily limit", 75, null]]);
  });

  test("the context window and an impossible figure are no limits", () => {
    expect(parse(box("Context window: 100% left", "Weekly limit: 250% left"))).toBeUndefined();
  });
});

describe("Grok", () => {
  const parse = parser("grok");
  const inline = `     Session usage: 40%
     Weekly limit: 12%
     Next reset: September 6, 12:55
     Credits: $16.42
     Auto topup: off`;

  test("the inline report gives what is used", () => {
    expect(parse(inline)).toEqual({
      windows: [{ label: "Weekly limit", usedPct: 12, resets: "September 6, 12:55" }],
      credits: 16.42,
      plan: null,
    });
  });

  test("the panel is read through the transcript that it is painted over", () => {
    const usage = parse(`
  ❯ Fix the │ Context usage   Usage limit   Session info │ and the
  ┃ 99% of  │ Weekly limit (X Premium+)                  │ tests
            │                                            │
     passed │ ██████░░░░░░░░░░ 37.5%                     │ 4:10 PM
            │ Resets: September 6, 12:55                 │
            │ Credits: -$2.50`);
    expect(usage).toEqual({
      windows: [{ label: "Weekly limit", usedPct: 37.5, resets: "September 6, 12:55" }],
      credits: -2.5,
      plan: "X Premium+",
    });
  });

  test("the last report wins, and inherits nothing", () => {
    expect(parse(`${inline}\n│ Weekly limit │\n│ ███ 60% │`)).toEqual({
      windows: [{ label: "Weekly limit", usedPct: 60, resets: null }],
      credits: null,
      plan: null,
    });
  });

  test("a heading with no bar below it gives no reading, and never the earlier one", () => {
    expect(parse(`${inline}\n│ Weekly limit │\n│ Context is 60% full │`)).toBeUndefined();
  });
});
