import { ChevronRight } from "lucide-react";
import { Link, useLocation } from "wouter";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";

/** The way back to the issue, as a link and on Escape. */
export function IssueLead({ issueKey }: { issueKey: string }) {
  const [[, navigate], href] = [useLocation(), `/issues/${issueKey}`];
  const label = t("Back to the issue");
  useCommands([{ group: t("Navigation"), label, keys: ["escape"], hidden: true, run: () => navigate(href) }]);
  return (
    <>
      <Link href={href} className="shrink-0 font-medium text-muted hover:text-ink">
        {issueKey}
      </Link>
      <ChevronRight className="size-3 text-muted" />
    </>
  );
}
