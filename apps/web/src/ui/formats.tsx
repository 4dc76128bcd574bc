import { language, t } from "~/app/i18n";
import { createStore } from "~/app/store";

export const TICKS_PER_DOLLAR = 1e10;
const dollars = new Intl.NumberFormat(language, { style: "currency", currency: "USD" });
const compact = new Intl.NumberFormat(language, { notation: "compact" });
const relative = new Intl.RelativeTimeFormat(language, { style: "narrow" });
const day = new Intl.DateTimeFormat(language, { month: "short", day: "numeric" });
const dayOfYear = new Intl.DateTimeFormat(language, { dateStyle: "medium" });
const moment = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "short" });

export function formatCost(ticks: number | null | undefined) {
  if (ticks == null) return t("Cost unknown");
  const amount = ticks / TICKS_PER_DOLLAR;
  return amount > 0 && amount < 0.01 ? `<${dollars.format(0.01)}` : dollars.format(amount);
}

export const formatCount = (count: number) => compact.format(count);
export const formatMoment = (time: string) => moment.format(new Date(time));

/** A bare date, such as a due date, is that day wherever the reader is. */
export function formatDay(time: string) {
  const date = new Date(time.includes("T") ? time : `${time}T00:00`);
  return (date.getFullYear() === new Date().getFullYear() ? day : dayOfYear).format(date);
}

const unit = (amount: number, name: string) =>
  amount.toLocaleString(language, { style: "unit", unit: name, unitDisplay: "narrow" });

export function formatBytes(bytes: number) {
  const units = ["byte", "kilobyte", "megabyte", "gigabyte"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(bytes || 1) / 3));
  return unit(Number((bytes / 1000 ** power).toPrecision(3)), units[power] ?? "byte");
}

export function formatDuration(seconds: number) {
  const whole = Math.max(0, Math.round(seconds));
  if (whole < 60) return unit(whole, "second");
  if (whole < 3600) return `${unit(Math.floor(whole / 60), "minute")} ${unit(whole % 60, "second")}`;
  return `${unit(Math.floor(whole / 3600), "hour")} ${unit(Math.floor(whole / 60) % 60, "minute")}`;
}

function formatRelative(time: string) {
  const minutes = (Date.parse(time) - Date.now()) / 60_000;
  const distance = Math.abs(minutes);
  if (distance < 1) return t("just now");
  if (distance < 60) return relative.format(Math.trunc(minutes), "minute");
  if (distance < 1440) return relative.format(Math.trunc(minutes / 60), "hour");
  return distance < 7 * 1440 ? relative.format(Math.trunc(minutes / 1440), "day") : formatDay(time);
}

const clock = createStore(0);
setInterval(() => clock.set(Date.now()), 20_000);

/** "5m ago" or "in 2h", kept current. */
export function Time({ at, className }: { at: string; className?: string }) {
  const text = clock.useSelect(() => formatRelative(at));
  return (
    <time dateTime={at} title={formatMoment(at)} className={className}>
      {text}
    </time>
  );
}
