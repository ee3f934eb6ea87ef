import { existsSync } from "node:fs";
import type { Brief, Result } from "../../fixtures/work/brief.ts";
import { doWork } from "../../fixtures/work/work.ts";

// One turn of a scripted worker. Its arguments are the folder of patches, the project's check and the prompt.

const [patches = "", check = "", prompt = ""] = process.argv.slice(2);

const head = (brief: Brief): string => brief.run("git", "rev-parse", "HEAD");

function develop(brief: Brief): Result {
  if (brief.field("Mode") === "fix") throw new Error(brief.section("Blocking findings to fix"));
  const stem = `${patches}/${/^Replays: (\w+)$/m.exec(brief.text)?.[1]}`;
  if (!existsSync(`${stem}.patch`)) throw new Error("The brief names no commit to replay");
  brief.run("git", "apply", "--index", "--whitespace=nowarn", `${stem}.patch`);
  brief.run("git", "commit", "--file", `${stem}.message`);
  brief.run("git", "push", "-u", "origin", brief.field("Branch"));
  return {
    sha: head(brief),
    summary: "Applied the project's own patch.",
    sections: { Gates: "- `git apply` passes" },
  };
}

function review(brief: Brief): Result {
  const changed = brief.run("git", "diff", "--shortstat", `${brief.field("Base")}...HEAD`);
  return { sha: head(brief), summary: `Read the diff: ${changed}.` };
}

function test(brief: Brief): Result {
  brief.run("sh", "-c", `{ ${check}\n} >&2`);
  return {
    sha: head(brief),
    summary: "Ran the project's suite.",
    sections: { Criteria: "- [met] the suite passes", Gates: `- \`${check}\` passes` },
  };
}

console.log(doWork(prompt, { developer: develop, reviewer: review, tester: test }));
