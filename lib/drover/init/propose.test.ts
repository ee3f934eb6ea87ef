import { expect, test } from "bun:test";
import { proposeCommands } from "./propose.ts";

const scripts = (all, more = {}) => JSON.stringify({ scripts: all, ...more });
const VENV = expect.stringContaining("python3 -m venv");

test.each([
  [{}, [], []],
  [
    { "package.json": `\uFEFF${scripts({ test: "ava", lint: "xo", dev: "vite" })}`, "package-lock.json": "" },
    ["npm ci"],
    ["npm run lint", "npm run test"],
  ],
  [
    {
      "package.json": scripts({ test: 'echo "Error: no test specified" && exit 1', lint: "eslint --fix ." }),
    },
    ["npm install --no-package-lock"],
    [],
  ],
  [
    {
      "package.json": scripts({ test: "jest --watch=false" }, { packageManager: "yarn@1.22.0" }),
      "pnpm-lock.yaml": "",
      "yarn.lock": "",
    },
    ["yarn install --frozen-lockfile"],
    ["yarn run test"],
  ],
  [{ "package.json": "{ torn" }, ["npm install --no-package-lock"], []],
  [
    { "pyproject.toml": '[project]\nname = "a"\n[project.optional-dependencies]\ntests = ["freezegun"]\n' },
    [VENV, ".venv/bin/pip install pytest -e '.[tests]'"],
    [".venv/bin/python -m pytest"],
  ],
  [{ "pyproject.toml": "[tool.ruff]\n", "Cargo.toml": "" }, [], ["cargo test --workspace"]],
  [{ "go.mod": "", Makefile: "lint:\n\tvet\r\ntest: build\r\n\tgo test" }, [], ["make lint", "make test"]],
  [{ "go.mod": "", Makefile: "test := 1\n" }, [], ["go vet ./...", "go test ./..."]],
  [{ gradlew: "", "build.gradle": "" }, [], ["./gradlew check"]],
])("%j", (files, setup, checks) => {
  expect(proposeCommands(new Map(Object.entries(files)))).toEqual({ setup, checks });
});
