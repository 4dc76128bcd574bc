import type { UseQueryResult } from "@tanstack/react-query";
import clsx from "clsx";
import { ChevronRight, CircleAlert } from "lucide-react";
import { type ComponentType, type ReactNode, useEffect } from "react";
import { Link } from "wouter";
import { t } from "~/app/i18n";
import { Button } from "./Button";
import { Spinner } from "./icons";

/** A page's `lead`: the link to the page above it. */
export function Crumb({ href, label }: { href: string; label: string }) {
  return (
    <>
      <Link href={href} className="shrink-0 font-medium text-muted hover:text-ink">
        {label}
      </Link>
      <ChevronRight className="size-3 text-muted" />
    </>
  );
}

interface PageProps {
  title: string;
  /** Before the title, such as a link back. */
  lead?: ReactNode;
  /** After the title, such as tabs. */
  tabs?: ReactNode;
  actions?: ReactNode;
  /** `column` and `wide` scroll and centre the content. `fill` leaves both to it. */
  layout?: "column" | "wide" | "fill";
  children: ReactNode;
}

export function Page({ title, lead, tabs, actions, layout = "column", children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Airside`;
  }, [title]);
  return (
    <div className="flex min-h-0 min-w-0 flex-1 flex-col">
      <header className="flex h-11 shrink-0 items-center gap-2 border-b pr-2.5 pl-4">
        {lead}
        <h1 className="truncate font-medium">{title}</h1>
        {tabs}
        <div className="ml-auto flex shrink-0 items-center gap-1">{actions}</div>
      </header>
      {layout === "fill" ? (
        children
      ) : (
        <Scroller>
          <div
            className={clsx("mx-auto flex flex-col gap-8 p-4 md:p-8", layout === "wide" ? "max-w-6xl" : "max-w-208")}
          >
            {children}
          </div>
        </Scroller>
      )}
    </div>
  );
}

/** Takes the focus, so that the arrow keys can scroll it. */
export function Scroller({ className, children }: { className?: string; children: ReactNode }) {
  return (
    <div tabIndex={0} className={clsx("relative min-h-0 min-w-0 flex-1 overflow-y-auto -outline-offset-2", className)}>
      {children}
    </div>
  );
}

export function Section({
  title,
  description,
  actions,
  children,
}: {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <section aria-label={title} className="flex flex-col gap-3">
      <div className="flex items-center gap-2">
        <div className="min-w-0 flex-1">
          <h2 className="text-base font-semibold">{title}</h2>
          {description && <p className="text-muted">{description}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

interface EmptyStateProps {
  icon: ComponentType<{ className?: string }>;
  title: string;
  /** What to do next. */
  body: ReactNode;
  children?: ReactNode;
}

export function EmptyState({ icon: Icon, title, body, children }: EmptyStateProps) {
  return (
    <div className="m-auto flex max-w-sm flex-col items-center gap-1 px-6 py-14 text-center">
      <span className="card mb-3 flex size-10 items-center justify-center rounded-xl">
        <Icon className="size-5 text-muted" />
      </span>
      <h2 className="text-base font-medium">{title}</h2>
      <p className="wrap-anywhere text-muted">{body}</p>
      {children && <div className="mt-3 flex flex-wrap justify-center gap-2">{children}</div>}
    </div>
  );
}

export function Loading() {
  return (
    <div
      role="status"
      aria-label={t("Loading")}
      className="m-auto p-10 text-muted transition-opacity delay-500 starting:opacity-0"
    >
      <Spinner />
    </div>
  );
}

export function Failed({ error, retry }: { error: Error; retry: () => void }) {
  return (
    <EmptyState icon={CircleAlert} title={t("This could not be loaded")} body={error.message}>
      <Button onClick={retry}>{t("Try again")}</Button>
    </EmptyState>
  );
}

/** Renders a query's data, or why there is none yet. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failed error={query.error} retry={query.refetch} /> : <Loading />;
}
