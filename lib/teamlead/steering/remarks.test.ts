import { expect, test } from "bun:test";
import { sortRemarks, TEAM_MARK } from "./remarks.ts";

const remark = (id, author, kind = "comment", body = "Text") => ({
  id,
  author,
  kind,
  body,
  canWrite: author === "ann",
});

function sorted(remarks, { rounds = [], waived = [] } = {}) {
  const { fresh, advisories, objections } = sortRemarks(
    { remarks, awaited: [] },
    { bots: ["Lint[bot]"], rounds, waived: new Set(waived) },
  );
  return [fresh, advisories, objections].map((each) => each.map(({ id }) => id).join(""));
}

test("writers and stored bots are heard, and the team's own posts are not", () => {
  const own = remark("c", "ann", "comment", `Done\n${TEAM_MARK}`);
  const reply = remark("d", "ann", "comment", `> Done\n> ${TEAM_MARK}\n\nNo, it is not`);
  const others = [remark("e", "eve", "changes_requested"), remark("f", "ann", "approval")];
  expect(sorted([remark("a", "ann"), remark("b", "lint"), own, reply, ...others])).toEqual(["abd", "", ""]);
});

test("a bot's remarks are advisories after its second round, and a person's never", () => {
  const rounds = [
    [remark("a", "lint"), remark("b", "ann")],
    [remark("c", "lint"), remark("d", "ann")],
  ];
  const all = [...rounds.flat(), remark("e", "lint", "changes_requested"), remark("f", "ann")];
  expect(sorted(all, { rounds })).toEqual(["f", "e", ""]);
  expect(sorted(all, { rounds: rounds.slice(0, 1) })).toEqual(["cdef", "", ""]);
});

test("a request for changes stands until its author approves or the operator waives it", () => {
  const request = remark("a", "ann", "changes_requested");
  const rounds = [[request, remark("b", "ann")]];
  expect(sorted(rounds[0], { rounds })).toEqual(["", "", "a"]);
  expect(sorted([request, { ...remark("b", "bob", "approval"), canWrite: true }], { rounds })[2]).toBe("a");
  expect(sorted([request, remark("b", "ann", "approval")], { rounds })[2]).toBe("");
  expect(sorted([request], { rounds, waived: ["a"] })[2]).toBe("");
  expect(sorted([request, remark("c", "ann", "changes_requested")], { rounds, waived: ["a"] })).toEqual([
    "c",
    "",
    "c",
  ]);
});
