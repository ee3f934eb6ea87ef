import type { ChangeText } from "../../forge/forge.ts";
import { redact } from "../../util/redact.ts";
import { head, oneLine, plain } from "../../util/text.ts";

export interface TextSources {
  /** The developer's reports, oldest first. */
  reports: string[];
  /** For reports that propose no title. */
  title: string;
  /** The issue that the change closes. */
  issue?: number;
  /** The reviewer's Mode A report. */
  designNote?: string;
  /** A Markdown list. */
  advisories?: string | null;
  /** A whole section, on changes to tests and protected paths. */
  weakened?: string;
}

const TITLE_CHARACTERS = 200;
/** For each of the four parts. GitHub refuses a body of more than 65,536. */
const PART_CHARACTERS = 15_000;
const CREDIT = "AI agents wrote, reviewed and tested this change.";
const CLOSING_LINE = /\n[ >*_`]*REPORT[*_`]*:.*\s*$/i;
const TITLE_LINE = /^[\s>*_`-]*title[*_`]*:[*_]*[ \t]*(.*)\n?/i;
const OUTER_FENCE = /^(`{3,})\w*\n([\s\S]*)\n\1$/;
const PULL_REQUEST = /^(?:#+ *|\*\*)pull request[:* ]*$/im;
const SUMMARY = /^(?:#+ *|\*\*)summary[:* ]*$/im;

/** The pull request's section is a report's last, since its text may have headings of its own. */
function sectionsOf(report: string): { summary?: string; proposal?: string } {
  const [before = "", ...after] = plain(report).replace(CLOSING_LINE, "").split(PULL_REQUEST);
  const summary = before.split(SUMMARY)[1]?.split(/^#{1,2} (?:BLOCKED|Findings|Gates)\b/im)[0];
  return { summary: summary?.trim(), proposal: after.join("").trim().replace(OUTER_FENCE, "$2") };
}

const published = (text: string): string => head(redact(text.trim()), PART_CHARACTERS);

/** The title and body of a change, from what its developer wrote. A fix round's report may keep or replace them. */
export function changeText({
  reports,
  title,
  issue,
  designNote,
  advisories,
  weakened,
}: TextSources): ChangeText {
  const sections = reports.map(sectionsOf);
  const proposal = sections.findLast((each) => each.proposal)?.proposal ?? "";
  const proposed = TITLE_LINE.exec(proposal)?.[1]
    ?.trim()
    .replace(/^([`"])([^`"]*)\1$/, "$2");
  const body = published(
    proposal.replace(TITLE_LINE, "").trim() || sections.flatMap((each) => each.summary ?? []).join("\n\n"),
  );
  const closes = issue && !new RegExp(`#${issue}\\b`).test(body) && `Closes #${issue}`;
  const design = designNote && sectionsOf(designNote).summary;
  const appendix = [
    design && `## Design note\n\n${published(design)}`,
    advisories && `## Advisories left for follow-up\n\n${published(advisories)}`,
    weakened && published(weakened),
    CREDIT,
  ];
  return {
    title: oneLine(redact(proposed || title))
      .slice(0, TITLE_CHARACTERS)
      .toWellFormed(),
    body: [body, closes].filter(Boolean).join("\n\n"),
    appendix: appendix.filter(Boolean).join("\n\n"),
  };
}
