import { SquarePen } from "lucide-react";
import { useCommands } from "~/app/commands";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { showNewIssue } from "./NewIssue";

function NewIssueCommand() {
  useCommands([
    { group: t("General"), label: t("New issue"), icon: <SquarePen />, keys: ["c"], run: () => showNewIssue() },
  ]);
  return null;
}

export default { residents: [NewIssueCommand] } satisfies Feature;
