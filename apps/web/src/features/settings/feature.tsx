import { KeyRound, Settings, Tag } from "lucide-react";
import { lazy } from "react";
import { useLocation } from "wouter";
import { useCommands } from "~/app/commands";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { hrefOf, sections } from "./sections";

function SettingsCommands() {
  const [, navigate] = useLocation();
  useCommands(
    sections().map((section) => ({
      label: t("Settings: {{name}}", { name: section.label() }),
      group: t("Settings"),
      icon: <section.icon />,
      run: () => navigate(hrefOf(section)),
    })),
  );
  return null;
}

export default {
  routes: [{ path: "/settings/:section?/*?", component: lazy(() => import("./SettingsScreen")) }],
  navigation: [
    { path: "/settings", label: () => t("Settings"), icon: Settings, section: "agents", order: 1000, keys: "g s" },
  ],
  residents: [SettingsCommands],
  settings: [
    {
      section: "personal",
      order: 30,
      path: "tokens",
      label: () => t("Tokens"),
      icon: KeyRound,
      component: lazy(() => import("./Tokens")),
    },
    {
      section: "workspace",
      order: 140,
      path: "labels",
      label: () => t("Labels"),
      icon: Tag,
      component: lazy(() => import("./Labels")),
    },
  ],
} satisfies Feature;
