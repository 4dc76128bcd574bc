import { ScanSearch } from "lucide-react";
import { lazy } from "react";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { settingsIn } from "~/features/settings/sections";
import { IssuePanel, NeedPanel } from "./Panels";

export default {
  routes: [
    { path: "/issues/:key/review", component: lazy(() => import("./ReviewScreen")) },
    { path: "/issues/:key/compare", component: lazy(() => import("./CompareScreen")) },
  ],
  issuePanels: [IssuePanel],
  needPanels: [NeedPanel],
  settings: settingsIn("agents", [[235, "reviewers", () => t("Reviewers"), ScanSearch, () => import("./Reviewers")]]),
} satisfies Feature;
