import { unspaced } from "../util/text.ts";
import type { View } from "./view.ts";

/**
 * Claude Code, stopped by a usage limit, will take its turn up again at the reset. Its footer says so, and so
 * does its last notice, until a later one says that this was cancelled or has happened.
 */
export function continuesByItself({ lines, transcript, limit }: View): boolean {
  const footer = unspaced(lines.slice(transcript.length).join(""));
  const lastNotice = transcript.findLastIndex((line) => line.startsWith("∷ "));
  const notice = lastNotice < 0 ? "" : unspaced(transcript.slice(lastNotice).join(""));
  return (
    limit !== null && (/Continuingautomatically/.test(footer) || /settocontinueautomatically/.test(notice))
  );
}
