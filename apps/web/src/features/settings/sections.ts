import { type ComponentType, lazy } from "react";
import { viewer } from "~/api/viewer";
import { contributions, type SettingsSection } from "~/app/features";

/** Every feature's sections that the viewer may open, in order. */
export const sections = () =>
  contributions("settings")
    .filter(({ adminOnly }) => viewer.isAdmin || !adminOnly)
    .sort((a, b) => a.order - b.order);

export const hrefOf = ({ path }: SettingsSection) => `/settings/${path.replace(/^\//, "")}`;

type Row = [
  order: number,
  path: string,
  label: () => string,
  icon: SettingsSection["icon"],
  load: () => Promise<{ default: ComponentType }>,
  more?: { adminOnly: boolean },
];

/** A feature's `settings`, one row for each section, loaded when it is opened. */
export const settingsIn = (section: SettingsSection["section"], rows: Row[]): SettingsSection[] =>
  rows.map(([order, path, label, icon, load, more]) => ({
    section,
    order,
    path,
    label,
    icon,
    component: lazy(load),
    ...more,
  }));
