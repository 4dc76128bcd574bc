import { CalendarClock, Network } from "lucide-react";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { settingsIn } from "~/features/settings/sections";

export default {
  settings: settingsIn("agents", [
    [240, "squads", () => t("Squads"), Network, () => import("./Squads")],
    [250, "autopilots", () => t("Autopilots"), CalendarClock, () => import("./Autopilots")],
  ]),
} satisfies Feature;
