import clsx from "clsx";
import { ChevronLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { iconButtonClass } from "./Button";

interface SplitProps {
  /** The address of the list alone. Each item's is under it. */
  base: string;
  ids: string[];
  open: string | undefined;
  list: ReactNode;
  children: ReactNode;
}

/** A list beside its open item, with J and K to move along it. A narrow screen shows one of the two. */
export function Split({ base, ids, open, list, children }: SplitProps) {
  const [, navigate] = useLocation();
  function step(by: number) {
    const id = ids[open ? ids.indexOf(open) + by : 0];
    if (!id) return;
    navigate(`${base}/${id}${location.search}`, { replace: !!open });
    document.getElementById(`item-${id}`)?.scrollIntoView({ block: "nearest" });
  }
  const group = t("Navigation");
  useCommands([
    { group, label: t("Next"), keys: ["j"], hidden: true, run: () => step(1) },
    { group, label: t("Previous"), keys: ["k"], hidden: true, run: () => step(-1) },
    {
      group,
      label: t("Back to the list"),
      keys: ["escape"],
      hidden: true,
      run: () => navigate(base + location.search),
    },
  ]);
  return (
    <div className="flex min-h-0 flex-1">
      <div className={clsx("flex w-full shrink-0 lg:w-84 lg:border-r", open && "max-lg:hidden")}>{list}</div>
      <div className={clsx("flex min-w-0 flex-1", !open && "max-lg:hidden")}>{children}</div>
    </div>
  );
}

export function SplitItem({
  base,
  id,
  open,
  children,
}: {
  base: string;
  id: string;
  open: string | undefined;
  children: ReactNode;
}) {
  return (
    <li id={`item-${id}`}>
      <Link
        href={`${base}/${id}${location.search}`}
        aria-current={id === open || undefined}
        className="flex items-center gap-3 rounded-md px-2.5 py-2 hover:bg-hover aria-[current]:bg-pressed"
      >
        {children}
      </Link>
    </li>
  );
}

export function BackToList({ href }: { href: string }) {
  return (
    <Link href={href} aria-label={t("Back to the list")} className={clsx(iconButtonClass, "-ml-2 lg:hidden")}>
      <ChevronLeft />
    </Link>
  );
}
