import { ArrowDownUp } from "lucide-react";
import { lazy } from "react";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";

export default {
  settings: [
    {
      section: "workspace",
      order: 190,
      path: "import",
      label: () => t("Import and export"),
      icon: ArrowDownUp,
      component: lazy(() => import("./ImportExport")),
    },
  ],
} satisfies Feature;
