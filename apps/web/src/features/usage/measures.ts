import type { Resource } from "~/api/resources";
import { language, t } from "~/app/i18n";
import { formatCost, formatCount, formatDuration } from "~/ui/formats";

export type Total = Resource["UsageTotal"];

export interface Measure {
  label: string;
  /** Null where there is nothing to measure. */
  of: (total: Total) => number | null;
  format: (value: number) => string;
  /** The field of a budget that limits it. */
  limit?: "cost_ticks" | "tokens";
}

const percent = new Intl.NumberFormat(language, { style: "percent" });

export const measures = (): Record<"cost" | "tokens" | "success" | "duration", Measure> => ({
  cost: { label: t("Cost"), of: (total) => total.known_cost_ticks, format: formatCost, limit: "cost_ticks" },
  tokens: {
    label: t("Tokens used"),
    of: (total) => total.input_tokens + total.output_tokens + total.cache_read_tokens + total.cache_write_tokens,
    format: formatCount,
    limit: "tokens",
  },
  success: { label: t("Success rate"), of: (total) => total.success_rate, format: percent.format },
  duration: { label: t("Mean duration"), of: (total) => total.mean_seconds, format: formatDuration },
});

export const isPartlyUnknown = (measure: Measure, total: Total) =>
  measure.limit === "cost_ticks" && total.cost_ticks === null;

/** An unknown cost is never shown as zero. */
export function figure(measure: Measure, total: Total) {
  const value = measure.of(total);
  if (isPartlyUnknown(measure, total)) return value ? `≥ ${measure.format(value)}` : formatCost(null);
  return value === null ? "–" : measure.format(value);
}
