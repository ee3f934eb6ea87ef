import { expect, test } from "bun:test";
import { dueRuns } from "./workflows.ts";

const OCCASION = {
  push: { branch: "feat/totals", files: ["src/totals.ts"] },
  pull: { base: "main", files: ["src/totals.ts", "README.md"] },
};

test.each([
  ["on: pull_request", ["pull_request"]],
  ["\ufeff# CI\r\n'on': [push, pull_request]\r\n", ["push", "pull_request"]],
  [
    "on:\n  push:\n    branches: [main]\n  pull_request:\n  schedule:\n    - cron: '0 0 * * *'",
    ["pull_request"],
  ],
  ["on:\n  push:\n    branches: ['feat/**', '!feat/old*']", ["push"]],
  ["on:\n  push:\n    branches: '*'", []],
  ["on:\n  push:\n    tags: ['v*']", []],
  ["on:\n  push:\n    paths: ['src/**']", ["push"]],
  ["on:\n  push:\n    paths: ['docs/**']", []],
  ["on:\n  pull_request:\n    branches: ['release/v[0-9]+', 1.0]", []],
  ["on:\n  pull_request:\n    branches-ignore: [mai?n]", []],
  ["on:\n  pull_request:\n    types: [labeled, opened]", []],
  ["on:\n  pull_request:\n    paths: ['**.ts']", ["pull_request"]],
  ["on:\n  pull_request:\n    paths: ['src/**', '!**/*.ts']", []],
  ["on:\n  pull_request:\n    paths-ignore: ['**/*.md']", ["pull_request"]],
  ["on:\n  pull_request:\n    paths-ignore: ['**/*.md', 'src/*']", []],
  ["on: pull_request_review\n# pull_request", []],
  ["on: [pull_request", []],
])("the workflow %j is due for %j", (source, events) => {
  expect(dueRuns("ci.yml", source, OCCASION).map(({ event }) => event)).toEqual(events);
});
