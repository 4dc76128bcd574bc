import { useState } from "react";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { formatDay } from "~/ui/formats";
import { figure, isPartlyUnknown, type Measure } from "./measures";

const DAY_MS = 86_400_000;
const DAYS_IN = { day: 1, week: 7, month: 30 };

export const dayAfter = (day: string, days: number) =>
  new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);

/** A round figure that is at least this one, and whose half is round too. */
function roundUp(value: number) {
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 3, 4, 6, 8].find((step) => step * magnitude >= value) ?? 10) * magnitude;
}

interface Props {
  report: Resource["UsageReport"];
  measure: Measure;
  /** Those that cover just what the report does. The tightest is drawn as its share of a day. */
  budgets: Resource["Budget"][];
}

export function DayChart({ report: { since, until, rows }, measure, budgets }: Props) {
  const [pointed, setPointed] = useState<string | null>(null);
  const indexOf = (day: string) => (Date.parse(day) - Date.parse(since)) / DAY_MS;
  const days = indexOf(until) + 1;
  const [pace] = budgets
    .flatMap(({ name, per, ...limits }) => {
      const limit = measure.limit && limits[measure.limit];
      return limit && per !== "task" ? [{ name, daily: limit / DAYS_IN[per] }] : [];
    })
    .sort((a, b) => a.daily - b.daily);
  const top = roundUp(Math.max(pace?.daily ?? 0, ...rows.map((row) => measure.of(row) ?? 0)) || 1);
  const y = (value: number) => `${100 - (100 * value) / top}%`;
  const x = (index: number) => `${(100 * index) / days}%`;
  const shown = rows.find(({ name }) => name === pointed);

  return (
    <figure className="card grid grid-cols-[auto_1fr] gap-x-3 gap-y-2 p-4 text-xs text-muted tabular-nums">
      <figcaption className="col-span-2 mb-2 flex min-h-4 flex-wrap gap-x-4">
        <span className="mr-auto font-medium text-ink">
          {shown
            ? `${formatDay(shown.name ?? "")}: ${figure(measure, shown)}`
            : t("{{measure}} by day", { measure: measure.label })}
        </span>
        {rows.some((row) => isPartlyUnknown(measure, row)) && (
          <span className="flex items-center gap-1.5">
            <span className="size-2 rounded-xs bg-warn" />
            {t("Some of the cost is unknown")}
          </span>
        )}
        {pace && (
          <span className="flex items-center gap-1.5">
            <span className="w-4 border-t border-dashed border-bad" />
            {t("{{name}}: {{amount}} a day", { name: pace.name, amount: measure.format(pace.daily) })}
          </span>
        )}
      </figcaption>
      <div aria-hidden className="-my-2 flex flex-col justify-between text-right">
        {[1, 0.5, 0].map((share) => (
          <span key={share}>{measure.format(top * share)}</span>
        ))}
      </div>
      <svg
        role="img"
        aria-label={t("{{measure}} by day", { measure: measure.label })}
        className="h-48 w-full overflow-visible"
        onPointerLeave={() => setPointed(null)}
      >
        {[1, 0.5, 0].map((share) => (
          <line key={share} x2="100%" y1={y(top * share)} y2={y(top * share)} className="stroke-line" />
        ))}
        {rows.map((row) => {
          const [index, unknown] = [indexOf(row.name ?? ""), isPartlyUnknown(measure, row)];
          const value = Math.max(measure.of(row) ?? 0, unknown ? top / 50 : 0);
          return (
            <g key={row.name} className="group" onPointerEnter={() => setPointed(row.name)}>
              <rect x={x(index)} width={x(1)} height="100%" className="fill-transparent group-hover:fill-hover" />
              <rect
                x={x(index + 0.15)}
                y={y(value)}
                width={x(0.7)}
                height={y(top - value)}
                rx={days > 100 ? 0 : 2}
                className={unknown ? "fill-warn" : "fill-accent-fill"}
              />
            </g>
          );
        })}
        {pace && <line x2="100%" y1={y(pace.daily)} y2={y(pace.daily)} strokeDasharray="4 4" className="stroke-bad" />}
      </svg>
      <div aria-hidden className="col-start-2 flex justify-between">
        {[since, dayAfter(since, Math.floor(days / 2)), until].map((day) => (
          <span key={day}>{formatDay(day)}</span>
        ))}
      </div>
    </figure>
  );
}

/** A share of something, from 0 to 1, beside the figure that says the same. */
export function Bar({ share, className = "fill-accent-fill" }: { share: number; className?: string }) {
  return (
    <svg aria-hidden="true" className="h-1.5 w-full min-w-12 rounded-full bg-pressed">
      <rect width={`${100 * Math.min(share, 1)}%`} height="100%" rx={3} className={className} />
    </svg>
  );
}
