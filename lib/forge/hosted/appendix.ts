const START = "<!-- drover:appendix -->";
const END = "<!-- /drover:appendix -->";
const MARKED = new RegExp(`${START}(?![\\s\\S]*${START})[\\s\\S]*?(?:${END}|$)`);

/** A pull request's body with this appendix, in place of the one that it has or else at its end. */
export function withAppendix(body: string, appendix: string | undefined): string {
  if (!appendix) return body;
  const marked = `${START}\n\n${appendix.replaceAll(START, "").replaceAll(END, "")}\n\n${END}`;
  return MARKED.test(body) ? body.replace(MARKED, () => marked) : `${body}\n\n${marked}`.trimStart();
}
