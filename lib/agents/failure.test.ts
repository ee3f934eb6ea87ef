import { expect, test } from "bun:test";
import { classifyError } from "./failure.ts";
import { builtInProfile } from "./registry.ts";
import { readScreen } from "./view.ts";

const RULE = "─".repeat(60);

/** Screens that end in `rows`, as each CLI draws them. */
const SCREENS = {
  claude: (rows) => `❯ Do it\n${rows}\n\n${RULE}\n❯ \n${RULE}\n  ⏸ manual mode on`,
  codex: (rows) => `› Do it\n\n${rows}\n\n${RULE}\n› \n${RULE}\n  GPT-6 default · /app`,
};
const PREFIXES = { claude: ["  ⎿  ", "\n∷ "], codex: ["■ "] };

const causeOf = ({ limit, failure }) => (limit ? "quota" : (failure?.remedy ?? null));
const shown = (kind, rows) => readScreen(SCREENS[kind](rows), builtInProfile(kind).screen);

/** Each text is taken from that CLI's own program. */
const MESSAGES = {
  claude: {
    quota: [
      "You're out of usage credits. /model to switch models.",
      "You're out of extra usage · resets 4pm (UTC)",
      "Credit balance is too low",
      "You've hit your monthly spend limit.",
      "You've reached your Fable limit for this week.",
      "Your org is out of usage · contact your admin",
      "Your seat type doesn't include usage credits",
      "Your usage allocation has been disabled by your admin",
      "Your group's usage limit is set to $0",
      "API Error: Request rejected (429)",
    ],
    sign_in: [
      "Not logged in · Please run /login",
      "Login expired · Please run /login",
      "Invalid API key · Fix external API key",
      "Failed to authenticate: OAuth session expired and could not be refreshed",
      "AWS credentials expired or invalid",
    ],
    retry: [
      "API Error: Server is temporarily limiting requests (not your usage limit)",
      "Repeated 529 Overloaded errors",
      "Request timed out. Check your internet connection and proxy settings",
      "Unable to connect to API. Check your internet connection",
      "Opus is experiencing high load, please use /model to switch to Sonnet",
    ],
    hand_on: [
      "Prompt is too long",
      "Context limit reached · /compact or /clear to continue",
      "There's an issue with the selected model (x). Run /model to pick a different model.",
      "This service is disabled for your org",
    ],
  },
  codex: {
    quota: [
      "Your workspace is out of credits. Add credits to continue.",
      "You hit your spend cap set in your workspace. Increase your spend cap to continue.",
      "Quota exceeded. Check your plan and billing details.",
      "exceeded retry limit, last status: 429 Too Many Requests",
    ],
    sign_in: ["Your access token could not be refreshed. Please log out and sign in again."],
    retry: [
      "Selected model is at capacity. Please try a different model.",
      "Error while reading the server response: connection reset",
      "unexpected status 503 Service Unavailable: upstream, url: http://127.0.0.1:401/v1/responses",
    ],
    hand_on: ["Codex ran out of room in the model's context window.", "Words that no version has used yet"],
  },
  grok: {
    quota: [
      "You hit your weekly limit.",
      "You hit your free usage limit.",
      "You’ve hit your spending cap.",
      "You’ve hit the credit limit for your plan.",
      "API error (status 402 Payment Required)",
    ],
    retry: ["Authentication temporarily unavailable", "Connection failed", "No response from the model"],
    hand_on: ["This conversation is too large for the model's context window.", "Out of disk space."],
  },
  copilot: {
    quota: [
      "You've reached your weekly rate limit.",
      "You've run out of your AI credits.",
      "You've used all your Copilot Free chat requests for the month.",
    ],
  },
  opencode: { quota: ["Free usage exceeded, subscribe to Go", "Go limit reached"] },
  gemini: { quota: ["You have exhausted your daily quota on this model."] },
};

for (const [kind, causes] of Object.entries(MESSAGES)) {
  test(`${kind}'s error messages are sorted by what gets past them, in a journal and on a screen`, () => {
    for (const [cause, messages] of Object.entries(causes)) {
      for (const message of messages) {
        expect([message, causeOf(classifyError(message))]).toEqual([message, cause]);
        for (const prefix of PREFIXES[kind] ?? [])
          expect([message, causeOf(shown(kind, prefix + message))]).toEqual([message, cause]);
      }
    }
  });
}

test("a reply about errors, an error that a reply follows, and an interruption are no failure", () => {
  for (const [kind, rows] of [
    ["claude", "\n● API Error: 401 is what we print when the\n  Credit balance is too low."],
    ["claude", "\n● Bash(gh auth status)\n  ⎿  Not logged in\n\n● You need to sign in."],
    ["claude", "  ⎿  You've hit your fast limit\n"],
    ["codex", "■ stream disconnected before completion\n\n• Done after all."],
    ["codex", "■ Conversation interrupted - use /feedback if something went wrong"],
  ])
    expect([rows, causeOf(shown(kind, rows))]).toEqual([rows, null]);
});

test("a hint that Codex sets beside an error is no part of it", () => {
  const rows = `■ stream disconnected before completion\n${" ".repeat(30)}⚠ Weekly limit: only 9% left`;
  expect(shown("codex", rows).failure).toEqual({
    message: "stream disconnected before completion",
    remedy: "retry",
  });
});

test("a reset time is found however the CLI introduces it", () => {
  const resets = (words) => classifyError(words).limit.resets;
  expect(resets("You’ve hit your usage limit. Try again in 2 hours 5 minutes.")).toBe("2 hours 5 minutes");
  expect(resets("You’ve hit your usage limit. Try again at 7:56 PM.")).toBe("7:56 PM");
  expect(resets("Your quota will reset after 3h20m.")).toBe("3h20m");
});
