import { fit, type Line, piece, type Tone } from "../board/line.ts";
import type { Command } from "../cli/command.ts";
import { toggle } from "../cli/options.ts";
import { loadRepoSettings } from "../config/repo.ts";
import { loadSettings, settingsFiles, settingsPath } from "../config/settings.ts";
import { isHerdrBusy, runNotifyCommand } from "../crew/mod.ts";
import { openForge } from "../forge/open.ts";
import { git } from "../git/git.ts";
import { repositoryAt } from "../git/repository.ts";
import { socketPath } from "../herdr/caller.ts";
import { Herdr } from "../herdr/client.ts";
import { Ledger } from "../ledger/ledger.ts";
import { PLUGIN_ID } from "../team/folders.ts";
import { loadLaunchers } from "../team/launchers.ts";
import { caught, Fault } from "../util/fault.ts";
import { xdg } from "../util/paths.ts";
import { redact } from "../util/redact.ts";
import { shellLine } from "../util/shell.ts";
import { type InstalledCli, installedClis, noCliFault } from "./clis.ts";
import { installedPath } from "./installed.ts";
import { beside, counted, paragraph, shortPath } from "./print.ts";
import { verb } from "./verb.ts";

/** A `warning` is something that Drover works without. */
interface Verdict {
  state: "ok" | "warning" | "failed";
  says: string;
  remedy?: string;
}

type Finding = Verdict & { subject: string };

const LEAST_HERDR = "0.8.2";
const LEAST_GIT = "2.38.0";
const TEST_NOTICE = { title: "Drover", body: "This is a test from drover doctor." };

const ok = (says: string): Verdict => ({ state: "ok", says });
const warning = (says: string, remedy: string): Verdict => ({ state: "warning", says, remedy });

function atLeast(found: string, least: string, name: string): Verdict {
  const version = /\d+\.\d+\.\d+/.exec(found)?.[0] ?? found;
  if (Bun.semver.satisfies(version, `>=${least}`)) return ok(version);
  return { state: "failed", says: `${version} is too old`, remedy: `Install ${name} ${least} or later` };
}

function cliVerdict({ profile, version, problem }: InstalledCli): Verdict {
  const { checked, testedVersion, launch } = profile;
  if (!version)
    return warning(
      `It gives no version: ${problem}`,
      `Mend or reinstall it, until \`${launch.executable} --version\` works`,
    );
  if (!checked)
    return warning(
      `${version}. Drover was never run against this CLI`,
      "Watch its first task, or hire other kinds",
    );
  if (version === testedVersion) return ok(`${version}, the tested version`);
  return warning(
    `${version}. Drover was tested with ${testedVersion}`,
    "That often works. If a worker's screen is not recognised, `teamlead.sh capture NAME` shows why",
  );
}

async function herdrNotifications(herdr: Herdr): Promise<Verdict> {
  const reason = await herdr.notify(TEST_NOTICE.title, TEST_NOTICE.body);
  if (reason === "shown") return ok("Herdr showed a test");
  if (isHerdrBusy(reason)) return ok("They are on, and Herdr is showing another");
  if (reason !== "disabled")
    return warning(
      `They are on, but Herdr did not show a test: ${reason}`,
      "Herdr shows them only while a client is attached",
    );
  const config = shortPath(process.env.HERDR_CONFIG_PATH || xdg("CONFIG", "herdr", "config.toml"));
  return warning(
    "Herdr's are off",
    `Set delivery = "system" (or "herdr", or "terminal") under [ui.toast] in ${config}, then run \`herdr server reload-config\``,
  );
}

async function notifyCommand(runsIt: boolean): Promise<Verdict> {
  const command = loadSettings().notify_command;
  if (!command) return ok(`None. For a phone or a chat, set notify_command in ${shortPath(settingsPath())}`);
  if (!runsIt) return ok("It is stored; --notify tries it");
  await runNotifyCommand(command, TEST_NOTICE);
  return ok("It took a test");
}

async function plugin(herdr: Herdr): Promise<Verdict> {
  const linked = (await herdr.plugins()).find(({ plugin_id }) => plugin_id === PLUGIN_ID);
  if (linked?.enabled) return ok("Linked");
  return warning(
    `It is ${linked ? "disabled" : "not linked"}, so you are notified only while a command runs`,
    linked ? `herdr plugin enable ${PLUGIN_ID}` : shellLine("herdr", "plugin", "link", installedPath()),
  );
}

function settings(): Verdict {
  loadLaunchers();
  return ok(settingsFiles().map(shortPath).join(", ") || "None, and none are needed");
}

function ledger(): Verdict {
  const store = new Ledger();
  const damage = store.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check;
  if (damage === undefined) return ok("None yet");
  if (damage !== "ok")
    return {
      state: "failed",
      says: `${store.path} is damaged: ${damage}`,
      remedy: "Restore it from a backup, or move it away",
    };
  // Only a write shows that it can be written.
  store.transaction(() => {});
  return ok(shortPath(store.path));
}

function repository(identity: string): Verdict {
  const { checks, no_checks, trusted } = loadRepoSettings(identity);
  const says = `${counted(checks.length, "check")}; ${trusted ? "trusted" : "not trusted, so workers will stop at dialogs"}`;
  return trusted && (checks.length > 0 || no_checks) ? ok(says) : warning(says, "drover init");
}

async function forge(checkout: string): Promise<Verdict> {
  const opened = await openForge(checkout);
  const [{ authorized, viewer_login }, base] = await Promise.all([opened.authority(), opened.base()]);
  const where = `${base.branch} of ${shortPath(opened.repo)}`;
  if (opened.reach === "branch")
    return warning(
      `${opened.repo} is on no known forge, so tasks end with a pushed branch`,
      "Name its forge with `teamlead.sh repo --forge`, or allow merges with `teamlead.sh repo --land-directly`",
    );
  if (!authorized && !loadRepoSettings(repositoryAt(checkout)?.commonDir ?? checkout).permission)
    return warning(
      `${viewer_login} does not own ${opened.repo}, so tasks need your permission`,
      "Say what may be written there, with `teamlead.sh repo --permission WORDS`",
    );
  return ok(
    opened.reach === "merge" ? `Tasks are merged into ${where}` : `Tasks end with a pull request to ${where}`,
  );
}

/** A check that throws has failed, and its fault gives the remedy. */
async function examine(subject: string, check: () => Verdict | Promise<Verdict>): Promise<Finding> {
  const verdict = await caught(async () => check());
  if (!(verdict instanceof Fault)) return { subject, ...verdict };
  return { subject, state: "failed", says: redact(verdict.message), remedy: verdict.next };
}

async function examineHerdr(): Promise<Finding[]> {
  const herdr = new Herdr(socketPath());
  const server = await examine("Herdr", async () => atLeast(await herdr.version(), LEAST_HERDR, "Herdr"));
  if (server.state === "failed") return [server];
  return [
    server,
    await examine("Plugin", () => plugin(herdr)),
    await examine("Notifications", () => herdrNotifications(herdr)),
  ];
}

async function examineClis(): Promise<Finding[]> {
  const clis = await installedClis();
  if (clis.length === 0) return [await examine("Agent CLIs", () => Promise.reject(noCliFault()))];
  return clis.map((cli) => ({ subject: cli.profile.kind, ...cliVerdict(cli) }));
}

const MARKS: Record<Verdict["state"], [string, Tone]> = {
  ok: ["✓", "green"],
  warning: ["!", "yellow"],
  failed: ["✗", "red"],
};
const LABEL_COLUMNS = 18;

function linesOf({ subject, state, says, remedy }: Finding): Line[] {
  const [mark, tone] = MARKS[state];
  const label = fit([piece(`${mark} `, tone, "bold"), piece(subject, "bold")], LABEL_COLUMNS);
  return [...beside(label, says), ...(remedy ? paragraph(remedy, LABEL_COLUMNS, "cyan") : [])];
}

export const DOCTOR: Command = verb({
  name: "doctor",
  summary: "Check Herdr, the CLIs, the forge, the ledger and notifications",
  options: { notify: toggle("Also send a test through your notify_command") },
  notes:
    "It asks Herdr to show a test notification. Exit 1 means that something failed; warnings alone give 0.",
  async answer({ notify }) {
    const here = repositoryAt(".");
    const examined = await Promise.all([
      examineHerdr(),
      examine("Notify command", () => notifyCommand(notify)),
      examineClis(),
      examine("git", async () => atLeast(await git("/", ["--version"]), LEAST_GIT, "git")),
      examine("Settings", settings),
      examine("Ledger", ledger),
      here ? examine("Repository", () => repository(here.commonDir)) : [],
      here ? examine("Forge", () => forge(here.top)) : [],
    ]);
    const findings = examined.flat();
    const exit = findings.some(({ state }) => state === "failed") ? 1 : 0;
    return { json: { findings }, lines: findings.flatMap(linesOf), exit };
  },
});
