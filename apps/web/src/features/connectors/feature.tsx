import { Plug } from "lucide-react";
import { lazy } from "react";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { settingsIn } from "../settings/sections";

export default {
  settings: settingsIn("workspace", [[165, "connectors", () => t("Connectors"), Plug, () => import("./Connectors")]]),
  issuePanels: [lazy(() => import("./Outside"))],
} satisfies Feature;
