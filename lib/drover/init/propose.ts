import * as v from "valibot";

/** Shell commands: those that make a new worktree ready, and those that a change must pass. */
export interface Commands {
  setup: string[];
  checks: string[];
}

/** The files at the top of a repository. Only those in `READ` need their text. */
export type TopFiles = Map<string, string>;

export const READ = ["package.json", "pyproject.toml", "composer.json", "Makefile", "justfile"];

type Recipe = (files: TopFiles) => Partial<Commands> | undefined;

/** A file that cannot be understood proposes what an empty one does. */
function parsed<S extends v.GenericSchema>(schema: S, parse: () => unknown): v.InferOutput<S> {
  try {
    return v.parse(schema, parse());
  } catch {
    return v.parse(schema, {});
  }
}

const names = v.optional(v.record(v.string(), v.unknown()), {});
const Manifest = v.object({ scripts: names, packageManager: v.optional(v.string(), "") });
const PyProject = v.object({
  project: v.optional(v.object({ "optional-dependencies": names })),
  "dependency-groups": names,
});

const manifestIn = (text: string): v.InferOutput<typeof Manifest> =>
  parsed(Manifest, () => Bun.JSONC.parse(text));

const NODE_INSTALLS: [file: string, manager: string, install: string][] = [
  ["bun.lock", "bun", "bun install --frozen-lockfile"],
  ["bun.lockb", "bun", "bun install --frozen-lockfile"],
  ["pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"],
  [".yarnrc.yml", "yarn", "yarn install --immutable"],
  ["yarn.lock", "yarn", "yarn install --frozen-lockfile"],
  ["package-lock.json", "npm", "npm ci"],
];
const NODE_CHECKS = ["build", "lint", "typecheck", "type-check", "check", "test"];
/** npm's placeholder, and scripts that change files or never end. */
const NO_CHECK = /no test specified|--(?:fix|write|watch)\b(?!\S*=false)/;

const node: Recipe = (files) => {
  if (!files.has("package.json")) return undefined;
  const { scripts, packageManager } = manifestIn(files.get("package.json") ?? "");
  const locked = NODE_INSTALLS.filter(([file]) => files.has(file));
  // With no lockfile, the install must not leave one for a worker to commit.
  const [, manager = "npm", install = "npm install --no-package-lock"] =
    locked.find(([, name]) => packageManager.startsWith(`${name}@`)) ?? locked[0] ?? [];
  const checks = NODE_CHECKS.filter((name) => name in scripts && !NO_CHECK.test(String(scripts[name])));
  return { setup: [install], checks: checks.map((name) => `${manager} run ${name}`) };
};

const python: Recipe = (files) => {
  if (files.has("uv.lock")) return { setup: ["uv sync --frozen"], checks: ["uv run --frozen pytest"] };
  if (files.has("poetry.lock")) return { setup: ["poetry install"], checks: ["poetry run pytest"] };
  const { project, "dependency-groups": groups } = parsed(PyProject, () =>
    Bun.TOML.parse(files.get("pyproject.toml") ?? ""),
  );
  const forTests = (table: object = {}): string | undefined =>
    ["test", "tests", "testing", "dev"].find((name) => name in table);
  const [extra, group] = [forTests(project?.["optional-dependencies"]), forTests(groups)];
  const wanted = [
    ...(project || files.has("setup.py") ? [extra ? `-e '.[${extra}]'` : "-e ."] : []),
    ...(group ? [`--group ${group}`] : []),
    ...[...files.keys()].flatMap((file) =>
      /^(?:(?:dev|test)[-_])?requirements(?:[-_](?:dev|tests?))?\.txt$/.test(file) ? `-r ${file}` : [],
    ),
  ];
  if (wanted.length === 0) return undefined;
  // Only a recent pip knows dependency groups, and only a recent Python makes git ignore the folder.
  const venv = `python3 -m venv ${group ? "--upgrade-deps " : ""}.venv && echo '*' > .venv/.gitignore`;
  return {
    setup: [venv, `.venv/bin/pip install pytest ${wanted.join(" ")}`],
    checks: [".venv/bin/python -m pytest"],
  };
};

const ruby: Recipe = (files) => {
  const check = files.has(".rspec") ? "bundle exec rspec" : files.has("Rakefile") && "bundle exec rake test";
  return files.has("Gemfile") ? { setup: ["bundle install"], checks: check ? [check] : [] } : undefined;
};

const php: Recipe = (files) => {
  if (!files.has("composer.json")) return undefined;
  const hasScript = "test" in manifestIn(files.get("composer.json") ?? "").scripts;
  return {
    setup: ["composer install --no-interaction"],
    checks: [hasScript ? "composer test" : "vendor/bin/phpunit"],
  };
};

/** The first pattern that a file's name fits decides. */
const byFile =
  (...choices: [file: RegExp, checks: string[], setup?: string[]][]): Recipe =>
  (files) => {
    const [, checks, setup] =
      choices.find(([pattern]) => files.keys().some((file) => pattern.test(file))) ?? [];
    return checks && { checks, setup };
  };

const LANGUAGES: Recipe[] = [
  node,
  python,
  ruby,
  php,
  byFile([/^Cargo\.toml$/, ["cargo test --workspace"]]),
  byFile([/^go\.mod$/, ["go vet ./...", "go test ./..."]]),
  byFile(
    [/^gradlew$/, ["./gradlew check"]],
    [/^mvnw$/, ["./mvnw -B verify"]],
    [/^build\.gradle(?:\.kts)?$/, ["gradle check"]],
    [/^pom\.xml$/, ["mvn -B verify"]],
  ),
  byFile([/^mix\.exs$/, ["mix test"], ["mix deps.get"]]),
  byFile([/^deno\.jsonc?$/, ["deno test -A"]]),
  byFile([/^Package\.swift$/, ["swift test"]]),
  byFile([/\.slnx?$/, ["dotnet test"]]),
];

/** A project that has its own way to run its tests knows best. */
function ownChecks(files: TopFiles): string[] | undefined {
  for (const [file, runner] of Object.entries({ Makefile: "make", justfile: "just" })) {
    const has = (target: string): boolean =>
      new RegExp(`^${target} *:(?!=)`, "m").test(files.get(file) ?? "");
    const test = ["test", "check"].find(has);
    if (test) return [...(has("lint") ? ["lint"] : []), test].map((target) => `${runner} ${target}`);
  }
  return files.has("test.sh") ? ["sh test.sh"] : undefined;
}

export function proposeCommands(files: TopFiles): Commands {
  const found = LANGUAGES.flatMap((recipe) => recipe(files) ?? []);
  return {
    setup: found.flatMap(({ setup = [] }) => setup),
    checks: ownChecks(files) ?? found.flatMap(({ checks = [] }) => checks),
  };
}
