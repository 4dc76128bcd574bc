import { Server } from "lucide-react";
import { lazy } from "react";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";

export default {
  routes: [{ path: "/fleet", component: lazy(() => import("./FleetScreen")) }],
  navigation: [{ path: "/fleet", label: () => t("Fleet"), icon: Server, section: "agents", order: 70, keys: "g f" }],
} satisfies Feature;
