import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import type { Session } from "~/api/resources";
import { t } from "~/app/i18n";
import { StatusIcon } from "~/ui/icons";

const categories = { pending: "todo", in_progress: "in_progress", completed: "done", cancelled: "cancelled" } as const;

export function Plan({ steps }: { steps: Session["plan"] }) {
  if (!steps.length) return null;
  const done = steps.filter((step) => step.status === "completed").length;
  const names = { pending: t("Todo"), in_progress: t("In Progress"), completed: t("Done"), cancelled: t("Cancelled") };
  return (
    <details open className="group shrink-0 border-b px-[max(0px,50%-25rem)]">
      <summary className="flex h-9 list-none items-center gap-2 px-4 text-xs font-medium text-muted select-none">
        {t("Plan")}
        <span className="tabular-nums">
          {done}/{steps.length}
        </span>
        <span className="h-1 w-16 overflow-clip rounded-full bg-pressed">
          <span
            className="block h-full bg-accent-fill transition-[width]"
            style={{ width: `${(100 * done) / steps.length}%` }}
          />
        </span>
        <ChevronRight className="ml-auto size-3.5 group-open:rotate-90" />
      </summary>
      <ol
        tabIndex={0}
        aria-label={t("Plan")}
        className="relative flex max-h-[22dvh] flex-col gap-1.5 overflow-y-auto px-4 pb-3"
      >
        {steps.map(({ content, status }, index) => (
          <li
            key={index}
            className={clsx(
              "flex gap-2 wrap-anywhere [&>svg]:mt-0.5",
              status === "in_progress" ? "font-medium" : "text-muted",
              status === "cancelled" && "line-through",
            )}
          >
            <StatusIcon category={categories[status]} />
            <span className="sr-only">{names[status]}: </span>
            {content}
          </li>
        ))}
      </ol>
    </details>
  );
}
