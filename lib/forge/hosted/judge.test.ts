import { expect, test } from "bun:test";
import { judgeOpenPull } from "./judge.ts";

test.each([
  ["ready", {}, "green"],
  ["ready", {}, "none"],
  ["pending", {}, "pending"],
  ["pending", { obstacle: "unknown" }, "green"],
  ["pending", { obstacle: "review_required" }, "pending"],
  ["pending", { obstacle: "blocked", isFresh: true }, "green"],
  ["pending", { obstacle: "unstable", isFresh: true }, "green"],
  ["red", { obstacle: "review_required" }, "red"],
  ["red", { ejected: { reason: "failed_checks" } }, "green"],
  ["conflict", { conflicts: true }, "pending"],
  ["conflict", { conflicts: true }, "needs_person"],
  ["conflict", { obstacle: "behind" }, "green"],
  ["needs_person", { obstacle: "review_required", isFresh: true }, "green"],
  ["needs_person", { obstacle: "changes_requested" }, "green"],
  ["needs_person", { obstacle: "draft" }, "green"],
  ["needs_person", { obstacle: "blocked" }, "green"],
  ["needs_person", { obstacle: "unstable" }, "green"],
  ["needs_person", { ejected: { reason: "manual", byPerson: true } }, "green"],
  ["needs_person", {}, "needs_person"],
  ["queued", { obstacle: "blocked", queued: true }, "green"],
])("an open pull request is %s with %j and CI %s", (state, facts, ci) => {
  const pull = { url: "#1", base: "main" };
  expect(judgeOpenPull({ pull, ci: { state: ci, reason: "" }, ...facts }).state).toBe(state);
});
