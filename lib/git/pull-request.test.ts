import { expect, test } from "bun:test";
import { slugIn } from "./hosting.ts";
import { judgeOpenPull } from "./pull-request.ts";

const PULL = {
  url: "#1",
  baseRefName: "main",
  mergeable: "MERGEABLE",
  mergeStateStatus: "CLEAN",
  reviewDecision: "",
};
const CONFLICT = { mergeable: "CONFLICTING", mergeStateStatus: "DIRTY" };
const REVIEW = { mergeStateStatus: "BLOCKED", reviewDecision: "REVIEW_REQUIRED" };

test.each([
  ["ready", {}, "green", {}],
  ["ready", { reviewDecision: "APPROVED" }, "none", {}],
  ["pending", {}, "pending", {}],
  ["pending", { mergeable: "UNKNOWN" }, "green", {}],
  ["pending", REVIEW, "pending", {}],
  ["pending", { mergeStateStatus: "BLOCKED" }, "green", { isNew: true }],
  ["red", REVIEW, "red", {}],
  ["conflict", CONFLICT, "pending", {}],
  ["conflict", CONFLICT, "stale", {}],
  ["conflict", { mergeStateStatus: "BEHIND" }, "green", {}],
  ["review_required", REVIEW, "green", { isNew: true }],
  ["review_required", { reviewDecision: "CHANGES_REQUESTED" }, "green", {}],
  ["review_required", { isDraft: true }, "green", {}],
  ["review_required", { mergeStateStatus: "BLOCKED" }, "green", {}],
  ["review_required", {}, "stale", {}],
  ["queued", { mergeStateStatus: "BLOCKED" }, "green", { queued: true }],
])("an open pull request is %s with %j and CI %s", (state, fields, ci, facts) => {
  const verdict = judgeOpenPull({ pull: { ...PULL, ...fields }, ci: { state: ci, reason: "" }, ...facts });
  expect(verdict.state).toBe(state);
});

test.each([
  ["https://github.com/acme/app.js.git", "acme/app.js"],
  ["https://user:secret@GitHub.com/acme/app/", "acme/app"],
  ["git@github.com:acme/app.git", "acme/app"],
  ["git@github.com-work:acme/app", "acme/app"],
  ["github-work:acme/app.git", "acme/app"],
  ["ssh://git@ssh.github.com:443/acme/app.git", "acme/app"],
  ["https://git.example.com/acme/app.git", "acme/app"],
  ["https://github.com.example.org/acme/app.git", undefined],
  ["git@gitlab.com:acme/app.git", undefined],
  ["/srv/github.com/acme/app.git", undefined],
])("the origin %s is %s on GitHub", (url, slug) => {
  expect(slugIn(url, "git.example.com")).toBe(slug);
});
