import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { dialogGist } from "./dialog.ts";
import { factsOf } from "./explain.ts";
import { builtInProfile, PROFILES } from "./registry.ts";
import { readScreen } from "./view.ts";

const SCREENS = join(import.meta.dir, "../../fixtures/screens");
const CAPTURES = [...new Bun.Glob("**/*.ansi").scanSync(SCREENS)].sort();

const AT_REST = {
  composer: "",
  dialog: false,
  working: false,
  background: false,
  limit: false,
  failure: null,
  started: true,
  fresh: false,
};
const NO_COMPOSER = { composer: null, started: false };
const DIALOG = { ...NO_COMPOSER, dialog: true };
const typed = (composer) => ({ composer, fresh: true });

/** By `kind/state.size`, how a screen differs from one at rest after a turn. The first row that fits decides. */
const STATES = [
  // In a short pane Copilot's banner has scrolled away, so its first session does not look new.
  [/^copilot\/idle-empty\.50x14/, {}],
  [/^copilot\/composer-draft\.50x14/, { composer: "half a thought" }],
  [/\/composer-draft\./, typed("half a thought")],
  [
    /\/composer-long\./,
    { composer: expect.stringMatching(/^\0.* really long TAG1$/s), fresh: expect.any(Boolean) },
  ],
  [/^copilot\/background\./, { background: true, working: true }],
  [/^grok\/limit-402\./, { ...DIALOG, limit: true }],
  [/^grok\/usage\.120x40|\/palette\./, { dialog: true }],
  [/\/shell-mode\./, NO_COMPOSER],
  [/^codex\/empty-after-c-c\.|\/first-run-offline-exit\.|\/killed-shell-is-back\./, NO_COMPOSER],
  [
    /\/(?:after-clear|after-new|idle-empty(?:-welcome)?|idle-bypass|idle-effort-ultra|worktree-of-trusted|empty-after-c-c)\./,
    { fresh: true },
  ],
  [/^gemini\/starting-not-ready\./, { started: false }],
  [/\/starting-not-ready\./, { fresh: true, started: false }],
  [/\/composer-typed\./, typed("please review the branch")],
  [/\/composer-large-paste\./, typed(expect.stringMatching(/^\[paste.*\]$/i))],
  [/\/composer-pasted-pointer\./, typed(expect.stringMatching(/^Read the brief at \/.*\n.* TAG1$/))],
  [/\/unsent-/, typed(expect.stringMatching(/^(?:Read the brief .* now\.|TAG\d+ read \S+)$/))],
  [/\/approval-after-paste\./, { dialog: true, composer: "stray TAG9" }],
  [
    /\/(?:approval(?:-command)?|question|trust|auto-mode-tool|bypass-warning|model-picker|new-dialog)\./,
    DIALOG,
  ],
  // Codex's and Copilot's /usage, and Gemini's and pi's status, print into the transcript.
  [/^codex\/usage-apikey\.|^copilot\/usage\.|^(?:gemini|pi)\/status\./, {}],
  [/\/(?:usage|status)[-.]/, DIALOG],
  [/^(?:claude|pi)\/limit-429-apikey\./, { limit: true, working: true }],
  [/^gemini\/limit-/, { ...DIALOG, limit: true }],
  [/\/limit-/, { limit: true }],
  [/\/error-401\./, { failure: "sign_in" }],
  [/\/error-(?:529|cut)\./, { failure: "retry" }],
  [/\/error-400\./, { failure: "hand_on" }],
  [/\/background/, { background: true }],
  // Enter steers Codex, so its answer is already there.
  [/^codex\/midturn-slow-enter\./, {}],
  [/^codex\/midturn-slowtool-enter\./, { background: true }],
  [/^codex\/midturn-slowtool-tab\./, { background: true, working: true }],
  [/\/(?:working|midturn-|clear-midturn)/, { working: true }],
  [/\/(?:finished-|idle-|approval-declined|interrupted-|empty-after-|statusline)/, {}],
];

/** Percentages used. Any other screen must give no reading. */
const READINGS = [
  [/^grok\/usage\./, []],
  [/^copilot\//, undefined],
  [/\/(?:usage-subscription|usage)\.|^codex\/status-apikey\./, [37, 62]],
  [/-before-turn\.|^claude\/usage-apikey\./, []],
];

const read = (file) => readFileSync(join(SCREENS, file), "utf8");
const factsFile = (file) => file.replace(/\.ansi$/, ".json");
const hasFacts = (file) => existsSync(join(SCREENS, factsFile(file)));

test("there are captures of every CLI whose profile was checked", () => {
  for (const kind of PROFILES.filter(({ checked }) => checked).map(({ kind }) => kind)) {
    expect(CAPTURES.filter((file) => file.startsWith(`${kind}-`))).not.toBeEmpty();
  }
});

for (const file of CAPTURES.filter(hasFacts)) {
  test(`${file} is read as its saved facts say`, () => {
    const { kind, shows } = JSON.parse(read(factsFile(file)));
    expect(factsOf(readScreen(read(file), builtInProfile(kind).screen))).toEqual(shows);
  });
}

for (const file of CAPTURES.filter((each) => !hasFacts(each))) {
  test(`${file} is read as its name says`, () => {
    const kind = /([a-z]+)-[\d.]+\/[^/]+$/.exec(file)?.[1];
    const state = `${kind}/${basename(file)}`;
    const differences = STATES.find(([pattern]) => pattern.test(state))?.[1];
    if (!differences) throw new Error(`Add a row to STATES for "${state}"`);

    const { screen, usage } = builtInProfile(kind);
    const view = readScreen(read(file), screen);
    // Gemini shows that start-up is over by its banner or a turn's first row, and a small pane loses both.
    const scrolled = /^gemini.*\/finished-report\.50x14/.test(file) && { started: false };
    expect(factsOf(view)).toEqual({ ...AT_REST, ...differences, ...scrolled });
    expect(usage?.parse(view.lines)?.windows.map(({ usedPct }) => usedPct)).toEqual(
      READINGS.find(([pattern]) => pattern.test(state))?.[1],
    );
    if (view.limit && /claude|codex/.test(kind)) expect(view.limit.resets).toMatch(/^\d\d?:\d\d ?[ap]m/i);
    if (view.dialog !== null) expect(view.dialog).toMatch(/\p{L}{3}/u);
  });
}

test.each([
  ["claude-2.1.358/approval", /touch \S+\nDo you want to proceed\?$/],
  ["claude-2.1.358/trust", /^Trust this folder\?\n/],
  ["codex-0.177.4/approval", /^Would you like to run.*\$ touch \S+$/s],
  ["gemini-0.72.0/trust", /^Do you trust the files/],
  ["opencode-1.19.5/approval", /^△ Permission required\n/],
])("the gist of %s is what it asks, without its choices", async (name, gist) => {
  const capture = await Bun.file(`${import.meta.dir}/../../fixtures/screens/${name}.120x40.ansi`).text();
  expect(dialogGist(readScreen(capture, builtInProfile(name.split("-")[0]).screen).dialog)).toMatch(gist);
});
