import { findAll, locale, text } from "./dom";

export type TimeStyle = "moment" | "day" | "ago";

const formats = {
  moment: new Intl.DateTimeFormat(locale(), { dateStyle: "medium", timeStyle: "short" }),
  day: new Intl.DateTimeFormat(locale(), { dateStyle: "medium" }),
};
const relative = new Intl.RelativeTimeFormat(locale(), { numeric: "auto" });
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export function formatTime(time: number | string, style: TimeStyle): string {
  const date = new Date(time);
  if (style !== "ago") return formats[style].format(date);
  const past = Date.now() - date.getTime();
  if (Math.abs(past) > 30 * 86_400_000) return formats.day.format(date);
  const unit = UNITS.find(([, length]) => Math.abs(past) >= length);
  return unit ? relative.format(-Math.trunc(past / unit[1]), unit[0]) : text("just-now");
}

/** Redraw the server's `<time data-style>` elements in the reader's own zone. */
export function localizeTimes(within: ParentNode = document): void {
  for (const time of findAll<HTMLTimeElement>("time[data-style][datetime]", within)) {
    time.textContent = formatTime(time.dateTime, time.dataset.style as TimeStyle);
    time.title = formatTime(time.dateTime, "moment");
  }
}
