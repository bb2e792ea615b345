import { findAll, locale, text } from "./dom";

export type TimeStyle = "moment" | "day" | "ago";

// Making a format takes milliseconds, and most pages need one at most.
const formats: Partial<Record<TimeStyle, Intl.DateTimeFormat>> = {};
let relative: Intl.RelativeTimeFormat | undefined;
const OPTIONS = {
  moment: { dateStyle: "medium", timeStyle: "short" },
  day: { dateStyle: "medium" },
} as const;
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export function formatTime(time: number | string, style: TimeStyle): string {
  const date = new Date(time);
  if (style !== "ago") {
    formats[style] ??= new Intl.DateTimeFormat(locale(), OPTIONS[style]);
    return formats[style].format(date);
  }
  const past = Date.now() - date.getTime();
  if (Math.abs(past) > 30 * 86_400_000) return formatTime(time, "day");
  const unit = UNITS.find(([, length]) => Math.abs(past) >= length);
  if (!unit) return text("just-now");
  relative ??= new Intl.RelativeTimeFormat(locale(), { numeric: "auto" });
  return relative.format(-Math.trunc(past / unit[1]), unit[0]);
}

/** Redraw the server's `<time data-style>` elements in the reader's own zone. */
export function localizeTimes(within: ParentNode = document): void {
  for (const time of findAll<HTMLTimeElement>("time[data-style][datetime]", within)) {
    time.textContent = formatTime(time.dateTime, time.dataset.style as TimeStyle);
    time.title = formatTime(time.dateTime, "moment");
  }
}
