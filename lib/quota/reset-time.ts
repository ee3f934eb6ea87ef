const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const MONTH = `(${MONTHS.join("|")})[a-z]*`;
const DAY = "(\\d{1,2})(?:st|nd|rd|th)?\\b(?!:)";
const MONTH_FIRST = new RegExp(`\\b${MONTH} ${DAY}`, "i");
const DAY_FIRST = new RegExp(`(?<![:\\d])${DAY} ${MONTH}`, "i");
const CLOCK = /\b(\d{1,2})(?::(\d\d))? ?([ap])m\b|\b(\d{1,2}):(\d\d)\b/i;
const SPAN = /(\d+) ?(d|h|m|s)(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)?(?![a-z])/gi;
const SPAN_MS: Record<string, number> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
/** CLIs print times without seconds, so a reset can seem up to this much earlier than it is. */
export const ROUNDING_MS = 60_000;

function clockIn(text: string): { hour: number; minute: number } | undefined {
  const [matched, hour12, minute12 = 0, half, hour, minute] = CLOCK.exec(text) ?? [];
  if (!matched) return undefined;
  if (!half) return { hour: Number(hour), minute: Number(minute) };
  return { hour: (Number(hour12) % 12) + (half.toLowerCase() === "p" ? 12 : 0), minute: Number(minute12) };
}

function dateIn(text: string): { month: number; day: number } | undefined {
  const [month, day] = MONTH_FIRST.exec(text)?.slice(1) ?? DAY_FIRST.exec(text)?.slice(1).reverse() ?? [];
  return month ? { month: MONTHS.indexOf(month.toLowerCase()) + 1, day: Number(day) } : undefined;
}

function onCalendar(text: string, printedAt: number): number | null {
  const [clock, date] = [clockIn(text), dateIn(text)];
  if (!clock && !date) return null;
  const zone = /\(([\w/+-]+)\)/.exec(text)?.[1] ?? Temporal.Now.timeZoneId();
  const printed = Temporal.Instant.fromEpochMilliseconds(Math.floor(printedAt)).toZonedDateTimeISO(zone);
  const on = (day: Temporal.PlainDate): number =>
    day.with({ day: day.day, ...date }, { overflow: "reject" }).toZonedDateTime({
      timeZone: zone,
      plainTime: Temporal.PlainTime.from(clock ?? "00:00", { overflow: "reject" }),
    }).epochMilliseconds;
  const today = printed.toPlainDate();
  if (!date) return on(today) >= printedAt - ROUNDING_MS ? on(today) : on(today.add({ days: 1 }));
  const monthsAhead = date.month - today.month;
  return on(today.add({ years: monthsAhead < -6 ? 1 : monthsAhead > 6 ? -1 : 0 }));
}

/** The instant that a CLI meant by a reset time. A time with no zone is local; one with no date is the next to come. */
export function parseReset(text: string | null, printedAt: number): number | null {
  if (!text) return null;
  try {
    const spans = [...text.matchAll(SPAN)].map(
      ([, count, unit = ""]) => Number(count) * (SPAN_MS[unit.toLowerCase()] ?? 0),
    );
    return (
      onCalendar(text, printedAt) ?? (spans.length > 0 ? spans.reduce((a, b) => a + b, printedAt) : null)
    );
  } catch (error) {
    // An unknown zone, or a day that does not exist.
    if (error instanceof RangeError) return null;
    throw error;
  }
}
