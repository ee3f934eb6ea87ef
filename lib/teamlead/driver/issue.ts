import { existsSync } from "node:fs";
import { Fault } from "../../cli/fault.ts";
import { readText } from "../../cli/input.ts";
import { digest, plain, unspaced } from "../../cli/text.ts";
import { issueText } from "../../git/hosting.ts";

/** What the lead gave to work on: an issue of the repository, or a text of its own. */
export type Assignment = { number: number } | { text: string };

const ISSUE = /^(?:#|https:\/\/[^/]+\/([^/]+\/[^/]+)\/issues\/)?([1-9]\d{0,8})\/?(?:#.*)?$/;
const NAME_LENGTH = 30;

export function readAssignment(given: string, slug: string): Assignment {
  const [, repo = slug, number] = (!existsSync(given) && ISSUE.exec(given)) || [];
  if (repo.toLowerCase() !== slug.toLowerCase()) {
    throw new Fault("wrong_repository", `That is an issue of ${repo}, and the checkout is of ${slug}`, {
      next: `Name a checkout of ${repo} with --repo, or put the issue's text in a task file`,
    });
  }
  if (number) return { number: Number(number) };
  const text = plain(readText(given, { what: "task file", code: "task_error" })).trim();
  if (text) return { text };
  throw new Fault("task_error", `The task file "${given}" is empty`, {
    next: "Write a title, the task and its acceptance criteria in it",
  });
}

export async function textOf(assignment: Assignment, slug: string): Promise<string> {
  if ("text" in assignment) return assignment.text;
  const { title, body, url } = await issueText(slug, assignment.number);
  return plain(`#${assignment.number} ${title}\n\n${url}\n\n${body}`).trim();
}

/** The same for every repeat of one start. */
export function sourceOf(assignment: Assignment): string {
  return "number" in assignment ? `#${assignment.number}` : digest(unspaced(assignment.text));
}

export function branchFor(assignment: Assignment): string {
  if ("number" in assignment) return `issue-${assignment.number}`;
  const title = assignment.text.split("\n").find((line) => /[\p{L}\d]/u.test(line)) ?? "";
  const folded = title.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = folded.match(/[a-z\d]+/g) ?? [];
  const name = words.join("-").slice(0, NAME_LENGTH).replace(/-$/, "");
  // Two titles in another script may have the same few Latin words.
  const mark = !name || /(?![a-z])\p{L}/u.test(folded) ? sourceOf(assignment).slice(0, 8) : "";
  return `task/${[name, mark].filter(Boolean).join("-")}`;
}
