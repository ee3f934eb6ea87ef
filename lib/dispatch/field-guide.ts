import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Command, command } from "../cli/command.ts";
import { answer } from "../cli/envelope.ts";
import { defaulted, MESSAGE, matching, messageIn, optional, text } from "../cli/options.ts";
import { requireLead } from "../crew/mod.ts";
import { repositoryAt } from "../git/repository.ts";
import { findCaller } from "../herdr/caller.ts";
import { withLock } from "../ledger/lock.ts";
import { Fault } from "../util/fault.ts";
import { canonical, isWithin, requireFolder } from "../util/paths.ts";
import { isoSeconds, oneLine } from "../util/text.ts";
import { CWD } from "../verbs/flags.ts";
import { captainsCrew, homeOf } from "./jobs.ts";

const MAX_ENTRY = 1000;

function guideFolder(cwd: string): string {
  return join(repositoryAt(cwd)?.top ?? cwd, ".field-guide");
}

/** The guide's pages, in the captain's checkout: a worktree lacks the entries that are not committed yet. */
export function guideOf(cwd: string): { folder: string; pages: string[] } | undefined {
  const folder = guideFolder(cwd);
  const pages = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".md")) : [];
  return pages.length > 0 ? { folder, pages: pages.sort() } : undefined;
}

function entryFor(page: string, path: string, said: string, corrects: string | undefined): string {
  const today = isoSeconds(Date.now()).slice(0, 10);
  if (corrects === undefined) return `- ${today}: ${said}`;
  if (oneLine(page).includes(oneLine(corrects)))
    return `- ${today}, correcting "${oneLine(corrects)}": ${said}`;
  throw new Fault("no_such_entry", `No entry in "${path}" contains "${corrects}"`, {
    next: "Quote a few words of the stale entry, and name its page with --topic",
  });
}

export const NOTE: Command = command({
  name: "note",
  summary: "Append a dated entry or correction to the repository's field guide",
  options: {
    ...MESSAGE,
    topic: defaulted(
      matching("PAGE", /^\w[\w.-]{0,63}$/, "a file name", "The page in .field-guide/"),
      "notes",
    ),
    corrects: optional(text("WORDS", "A few words of the stale entry that this one corrects")),
    cwd: CWD,
  },
  notes: `An entry is one line of at most ${MAX_ENTRY} characters. Nothing is ever rewritten.`,
  async run(values) {
    if (findCaller()) await requireLead(captainsCrew());
    const folder = guideFolder(homeOf(requireFolder(values.cwd ?? ".")));
    const path = join(folder, `${values.topic.replace(/\.md$/i, "")}.md`);
    const said = oneLine(messageIn(values));
    if (said.length > MAX_ENTRY) {
      const message = `The entry has ${said.length} characters; the limit is ${MAX_ENTRY}`;
      throw new Fault("entry_too_long", message, {
        next: "Keep the surprise, and cite a path or an error string for the rest",
      });
    }
    if (!isWithin(join(folder, ".."), canonical(path))) {
      throw new Fault("path_outside", `"${path}" is a link that leads out of the repository`, {
        next: "Choose another --topic, or remove the link",
      });
    }
    return await withLock(path, async () => {
      const page = existsSync(path) ? readFileSync(path, "utf8") : "";
      const entry = entryFor(page, path, said, values.corrects);
      const added = !page.split(/\r?\n/).includes(entry);
      mkdirSync(folder, { recursive: true });
      if (added) appendFileSync(path, `${page === "" || page.endsWith("\n") ? "" : "\n"}${entry}\n`);
      return answer({ ok: true, path, entry, added });
    });
  },
});
