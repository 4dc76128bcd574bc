import { ChartColumn, Wallet } from "lucide-react";
import { lazy } from "react";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { settingsIn } from "~/features/settings/sections";

export default {
  routes: [{ path: "/usage", component: lazy(() => import("./UsageScreen")) }],
  navigation: [
    { path: "/usage", label: () => t("Usage"), icon: ChartColumn, section: "agents", order: 80, keys: "g u" },
  ],
  settings: settingsIn("agents", [[260, "budgets", () => t("Budgets"), Wallet, () => import("./Budgets")]]),
} satisfies Feature;
