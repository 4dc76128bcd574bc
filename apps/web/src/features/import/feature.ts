import { ArrowDownUp } from "lucide-react";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { settingsIn } from "~/features/settings/sections";

export default {
  settings: settingsIn("workspace", [
    [200, "import", () => t("Import and export"), ArrowDownUp, () => import("./ImportExport")],
  ]),
} satisfies Feature;
