import { ScanSearch } from "lucide-react";
import { lazy } from "react";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { IssuePanel, NeedPanel } from "./Panels";

export default {
  routes: [
    { path: "/issues/:key/review", component: lazy(() => import("./ReviewScreen")) },
    { path: "/issues/:key/compare", component: lazy(() => import("./CompareScreen")) },
  ],
  issuePanels: [IssuePanel],
  needPanels: [NeedPanel],
  settings: [
    {
      path: "reviewers",
      label: () => t("Reviewers"),
      icon: ScanSearch,
      section: "agents",
      order: 235,
      component: lazy(() => import("./Reviewers")),
    },
  ],
} satisfies Feature;
