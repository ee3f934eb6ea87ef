import { findComposer } from "./composer.ts";
import { asksForKey } from "./dialog.ts";
import type { ScreenRules } from "./profile.ts";
import { toRows, withoutSidebar } from "./rows.ts";
import type { View } from "./view.ts";

/** What a screen is taken to show. Saved beside a capture, it is what that capture's test expects. */
export function factsOf(view: View): Record<string, string | boolean | null> {
  const { composer, working, background, started, fresh } = view;
  return {
    composer,
    dialog: view.dialog !== null,
    working,
    background,
    limit: view.limit !== null,
    failure: view.failure?.remedy ?? null,
    started,
    fresh,
  };
}

/** The screen with row numbers, and beside each row the names of the rules that match it. */
export function annotate(capture: string, usual: ScreenRules | undefined): string[] {
  const rows = withoutSidebar(toRows(capture), usual?.mainColumn);
  const { composer, rules } = (usual && findComposer(rows, usual)) ?? {};
  const patterns = Object.entries(rules ?? {}).filter(
    (entry): entry is [string, RegExp] => entry[1] instanceof RegExp,
  );
  return rows.flatMap(({ text }, at) => {
    const names = [
      ...(composer && at >= composer.top && at <= composer.bottom ? ["composer"] : []),
      ...(asksForKey(text) ? ["asks for a key"] : []),
      ...patterns.filter(([, pattern]) => text && pattern.test(text)).map(([name]) => name),
    ];
    if (!text && names.length === 0) return [];
    return `${String(at + 1).padStart(3)} | ${text}${names.length > 0 ? `  <- ${names.join(", ")}` : ""}`;
  });
}
