import {
  AppWindow,
  Bell,
  BookOpen,
  Bot,
  Box,
  Building2,
  CircleDot,
  FolderGit2,
  KeyRound,
  Plus,
  ScrollText,
  Settings,
  Tag,
  UserRound,
  Users,
  Webhook,
} from "lucide-react";
import { lazy } from "react";
import { useLocation } from "wouter";
import { viewer } from "~/api/viewer";
import { useCommands } from "~/app/commands";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { hrefOf, sections, settingsIn } from "./sections";

function SettingsCommands() {
  const [, navigate] = useLocation();
  useCommands([
    ...sections().map((section) => ({
      label: t("Settings: {{name}}", { name: section.label() }),
      group: t("Settings"),
      icon: <section.icon />,
      run: () => navigate(hrefOf(section)),
    })),
    ...viewer.workspaces
      .filter(({ id }) => id !== viewer.workspace.id)
      .map(({ slug, name }) => ({
        label: t("Switch to {{name}}", { name }),
        group: t("Workspace"),
        icon: <Building2 />,
        run: () => location.assign(`/${slug}`),
      })),
    { label: t("New workspace"), group: t("Workspace"), icon: <Plus />, run: () => location.assign("/new-workspace") },
  ]);
  return null;
}

export default {
  routes: [{ path: "/settings/:section?/*?", component: lazy(() => import("./SettingsScreen")) }],
  navigation: [
    { path: "/settings", label: () => t("Settings"), icon: Settings, section: "agents", order: 1000, keys: "g s" },
  ],
  residents: [SettingsCommands],
  settings: [
    ...settingsIn("personal", [
      [10, "profile", () => t("Profile"), UserRound, () => import("./Profile")],
      [20, "notifications", () => t("Notifications"), Bell, () => import("./Notifications")],
      [30, "tokens", () => t("Tokens"), KeyRound, () => import("./Tokens")],
    ]),
    ...settingsIn("workspace", [
      [110, "workspace", () => t("General"), Building2, () => import("./Workspace")],
      [120, "members", () => t("Members"), Users, () => import("./Members")],
      [130, "statuses", () => t("Statuses"), CircleDot, () => import("./Statuses")],
      [140, "labels", () => t("Labels"), Tag, () => import("./Labels")],
      [150, "projects", () => t("Projects"), Box, () => import("./Projects")],
      [170, "apps", () => t("OAuth apps"), AppWindow, () => import("./Apps"), { adminOnly: true }],
      [180, "webhooks", () => t("Webhooks"), Webhook, () => import("./Webhooks"), { adminOnly: true }],
      [190, "audit", () => t("Audit log"), ScrollText, () => import("./AuditLog"), { adminOnly: true }],
    ]),
    ...settingsIn("agents", [
      [210, "agents", () => t("Agents"), Bot, () => import("./Agents")],
      [220, "skills", () => t("Skills"), BookOpen, () => import("./Skills")],
      [230, "repositories", () => t("Repositories"), FolderGit2, () => import("./Repositories")],
    ]),
  ],
} satisfies Feature;
