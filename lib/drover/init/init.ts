import { existsSync } from "node:fs";
import { isatty } from "node:tty";
import { builtInProfile } from "../../agents/registry.ts";
import { type Line, piece } from "../../board/line.ts";
import type { Command } from "../../cli/command.ts";
import { commaList, defaulted, optional, positional, repeated, text, toggle } from "../../cli/options.ts";
import { usageFault } from "../../cli/parse.ts";
import {
  loadRepoSettings,
  type RepoSettings,
  repoSettingsPath,
  saveRepoSettings,
} from "../../config/repo.ts";
import { settingsPath } from "../../config/settings.ts";
import { commitOf, git, gitPaths, requireRepository } from "../../git/git.ts";
import { findCaller } from "../../herdr/caller.ts";
import { Fault } from "../../util/fault.ts";
import { writeWhole } from "../../util/files.ts";
import { toJson } from "../../util/output.ts";
import { requireFolder } from "../../util/paths.ts";
import { span } from "../../util/span.ts";
import { refuseWorker } from "../../verbs/repo.ts";
import { defaultTeam, type InstalledCli, installedClis, noCliFault } from "../clis.ts";
import { installedPath } from "../installed.ts";
import { commandLine, field, heading, isTerminal, paragraph, printLines, shortPath } from "../print.ts";
import { verb } from "../verb.ts";
import { askChoice, askLine, askList } from "./ask.ts";
import { type Commands, proposeCommands, READ } from "./propose.ts";
import { type Step, type Trial, tryCommands } from "./trial.ts";

type Answers = Pick<RepoSettings, "setup" | "checks" | "no_checks" | "hire" | "trusted">;

const OUTPUT_ROWS = 12;
const LISTED_PATHS = 5;
const NOT_STORED = 3;
const NO_CHECKS = "With no checks stored, a change is merged only if CI passes it.";
const TRUST =
  "In a trusted repository, workers edit files, run commands and push with your rights, without asking. Otherwise they stop at their CLI's permission dialogs until you answer.";

/** From the commit, since that is all that a new worktree holds. */
async function proposalFor(checkout: string, sha: string): Promise<Commands> {
  const names = await gitPaths(checkout, ["ls-tree", "--name-only", "-z", sha]);
  const files = names.map(
    async (name) =>
      [name, READ.includes(name) ? await git(checkout, ["show", `${sha}:${name}`]) : ""] as const,
  );
  return proposeCommands(new Map(await Promise.all(files)));
}

function commandFields({ setup, checks }: Commands): Line[] {
  return [...field("Setup", setup.join("\n") || "None"), ...field("Checks", checks.join("\n") || "None")];
}

function stepLines({ check, ms, problem, output = "" }: Step): Line[] {
  const title = [
    problem ? piece("✗ ", "red") : piece("✓ ", "green"),
    piece(check ?? "Setup"),
    piece(`  ${span(ms)}`, "dim"),
  ];
  if (!problem) return [title];
  return [
    title,
    ...paragraph(problem, 2, "red"),
    ...paragraph(output.trimEnd(), 2, "dim").slice(-OUTPUT_ROWS),
  ];
}

function trialLines({ steps, litter }: Trial): Line[] {
  const paths = litter.slice(0, LISTED_PATHS).join(", ") + (litter.length > LISTED_PATHS ? " and more" : "");
  const warning = `They leave changes that a worker might commit: ${paths}. Add those to .gitignore.`;
  return [...steps.flatMap(stepLines), ...(litter.length > 0 ? paragraph(warning, 0, "yellow") : [])];
}

const hasFailed = ({ steps }: Trial): boolean => steps.some(({ problem }) => problem);
const isEmpty = ({ setup, checks }: Commands): boolean => setup.length + checks.length === 0;

function requireKinds(kinds: string[], clis: InstalledCli[]): string[] {
  const installed = clis.map(({ profile }) => profile.kind);
  const missing = kinds.find((kind) => !Bun.which(builtInProfile(kind).launch.executable));
  if (kinds.length >= 2 && !missing) return kinds.map((kind) => builtInProfile(kind).kind);
  const problem = missing
    ? `"${missing}" is not on PATH`
    : "A task needs two workers or more, since an author never judges";
  throw usageFault("drover init", `${problem}. Name a kind for each worker, from: ${installed.join(", ")}`);
}

/** Lets the person try and edit the commands until they are content. */
async function settleCommands(
  first: Commands,
  trial: (commands: Commands) => Promise<Trial>,
): Promise<Commands> {
  let commands = first;
  for (;;) {
    let choice: string = isEmpty(commands)
      ? await askChoice("Go on with no commands?", ["yes", "edit"])
      : await askChoice("Try them in a scratch checkout?", ["yes", "edit", "skip"]);
    if (choice === "yes" && !isEmpty(commands)) {
      const result = await trial(commands);
      if (hasFailed(result))
        choice = await askChoice("No change can merge while this fails. What now?", ["edit", "keep"]);
    }
    if (choice !== "edit") return commands;
    printLines(paragraph("Edit each command. An empty line drops it, or ends the list.", 0, "dim"));
    commands = {
      setup: await askList("Setup", commands.setup),
      checks: await askList("Check", commands.checks),
    };
    printLines([[], ...commandFields(commands), []]);
  }
}

async function askTeam(proposed: string[], clis: InstalledCli[]): Promise<string[]> {
  printLines([[], ...paragraph("Name a CLI that you are signed in to for each worker.")]);
  for (;;) {
    const kinds = commaList(await askLine("Workers: ", proposed.join(",")));
    try {
      return requireKinds(kinds, clis);
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      printLines(paragraph(error.message, 0, "red"));
    }
  }
}

async function askNoChecks(): Promise<boolean> {
  printLines([[], ...paragraph(NO_CHECKS)]);
  return (await askChoice("Merge on the reviewer's and the tester's word alone?", ["no", "yes"])) === "yes";
}

async function askTrust(isTrusted: boolean): Promise<boolean> {
  printLines([[], ...paragraph(TRUST)]);
  return (await askChoice("Trust this repository?", isTrusted ? ["yes", "no"] : ["no", "yes"])) === "yes";
}

/** An existing file is the user's, and is never written to. */
function createSettingsFile(): void {
  if (!existsSync(settingsPath()))
    writeWhole(
      settingsPath(),
      `${toJson({ $schema: Bun.pathToFileURL(installedPath("config.schema.json")).href })}\n`,
    );
}

export const INIT: Command = verb({
  name: "init",
  summary: "Find, try and store a repository's setup, checks and workers",
  options: {
    folder: positional(defaulted(text("DIR", "A checkout of the repository"), ".")),
    yes: toggle("Ask nothing: try the commands, and store them if they pass"),
    setup: repeated(
      text("COMMAND", "A shell command that makes a new worktree ready, in place of the proposal"),
    ),
    check: repeated(text("COMMAND", "A shell command that a change must pass, in place of the proposal")),
    "no-checks": toggle("Store no checks, and let changes merge on the judges' word alone"),
    hire: optional(text("KINDS", "A CLI for each worker, such as claude,codex,claude")),
    trust: toggle("Let workers edit, run commands and push in this repository without asking"),
    "no-try": toggle("With --yes: store the commands without running them"),
  },
  notes:
    "With no terminal and no --yes, it prints its proposal, stores nothing and exits 3. A failed trial under --yes stores nothing and exits 1.\nWhat is stored already is proposed again.",
  async answer(flags) {
    if (flags["no-checks"] && flags.check.length > 0)
      throw usageFault("drover init", "--check and --no-checks exclude each other");
    const { top: checkout, commonDir } = requireRepository(requireFolder(flags.folder));
    const [sha, clis] = await Promise.all([commitOf(checkout, "HEAD"), installedClis(), refuseWorker()]);
    if (!sha)
      throw new Fault("unknown_ref", `"${checkout}" has no commit yet`, { next: "Make a first commit" });
    if (clis.length === 0) throw noCliFault();
    const stored = loadRepoSettings(commonDir);
    const known = isEmpty(stored) && !stored.no_checks ? await proposalFor(checkout, sha) : stored;
    const working = clis.flatMap(({ profile, version }) => (version ? profile : []));
    const checks = flags.check.length > 0 || flags["no-checks"] ? flags.check : known.checks;
    const answers: Answers = {
      setup: flags.setup.length > 0 ? flags.setup : known.setup,
      checks,
      no_checks: checks.length === 0 && (flags["no-checks"] || stored.no_checks),
      hire: flags.hire
        ? requireKinds(commaList(flags.hire), clis)
        : stored.hire.length > 0
          ? stored.hire
          : defaultTeam(working),
      trusted: flags.trust || stored.trusted,
    };

    const say = (lines: Line[]): void => printLines(flags.json ? [] : lines);
    const agents = clis.map(({ profile, version }) => `${profile.kind} ${version ?? "(does not run)"}`);
    say([
      ...field("Repository", shortPath(checkout)),
      ...field("Agent CLIs", agents.join(", ")),
      ...commandFields(answers),
      [],
    ]);
    let trial: Trial | undefined;
    const tryOut = async (commands: Commands): Promise<Trial> => {
      say([[piece("Trying…", "dim")]]);
      trial = await tryCommands(checkout, sha, commands);
      say(trialLines(trial));
      return trial;
    };
    const json = (isStored: boolean): object => ({
      repository: checkout,
      clis: clis.map(({ profile, version = null }) => ({ kind: profile.kind, version })),
      ...answers,
      trial,
      stored: isStored && repoSettingsPath(commonDir),
    });

    if (flags.yes) {
      if (!flags["no-try"] && !isEmpty(answers) && hasFailed(await tryOut(answers))) {
        const advice = "Nothing was stored. Give other commands with --setup and --check, or add --no-try.";
        return { json: json(false), lines: paragraph(advice), exit: 1 };
      }
    } else if (isatty(0) && isTerminal() && !flags.json) {
      Object.assign(answers, await settleCommands({ setup: answers.setup, checks: answers.checks }, tryOut));
      answers.no_checks = answers.checks.length === 0 && (flags["no-checks"] || (await askNoChecks()));
      if (!flags.hire) answers.hire = await askTeam(answers.hire, clis);
      if (!flags.trust) answers.trusted = await askTrust(answers.trusted);
    } else {
      const advice = `Nothing was stored. Add --yes to try and store this, and --trust to trust the repository. ${TRUST}`;
      return { json: json(false), lines: paragraph(advice), exit: NOT_STORED };
    }

    saveRepoSettings(commonDir, answers);
    createSettingsFile();
    const team = `Workers: ${answers.hire.join(", ")}. The repository is ${answers.trusted ? "trusted" : "not trusted"}.`;
    const lines = [
      [],
      [...heading("Stored. ", "green"), piece(team)],
      ...(answers.checks.length > 0 || answers.no_checks
        ? []
        : paragraph(`${NO_CHECKS} To change that, repeat this with --check or --no-checks.`, 0, "yellow")),
      [piece(findCaller() ? "Now give it a task:" : "Now start Herdr, and give it a task in a pane:")],
      commandLine('drover run "Add a --version flag"'),
    ];
    return { json: json(true), lines };
  },
});
