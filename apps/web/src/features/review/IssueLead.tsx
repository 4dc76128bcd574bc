import { useLocation } from "wouter";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { Crumb } from "~/ui/Page";

/** The way back to the issue, as a link and on Escape. */
export function IssueLead({ issueKey }: { issueKey: string }) {
  const [[, navigate], href] = [useLocation(), `/issues/${issueKey}`];
  const label = t("Back to the issue");
  useCommands([{ group: t("Navigation"), label, keys: ["escape"], hidden: true, run: () => navigate(href) }]);
  return <Crumb href={href} label={issueKey} />;
}
