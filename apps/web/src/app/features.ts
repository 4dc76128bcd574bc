import { type ComponentType, createElement, Suspense } from "react";
import type { Issue, Resource } from "~/api/resources";

type Icon = ComponentType<{ className?: string }>;

interface Route {
  /** A wouter pattern, such as `/issues/:key`. Read its parts with `useParams`. */
  path: string;
  /** Wrap it in `lazy` unless people need it all day. */
  component: ComponentType;
}

interface Entry {
  path: string;
  /** A function, since features are declared before the language loads. */
  label: () => string;
  icon: Icon;
  order: number;
}

export interface NavigationEntry extends Entry {
  section: "personal" | "workspace" | "agents";
  keys?: string;
  Count?: ComponentType;
  /** Also in the tab bar of a phone. */
  tab?: boolean;
}

export interface SettingsSection extends Entry {
  section: "personal" | "workspace" | "agents";
  component: ComponentType;
  adminOnly?: boolean;
}

/** What a folder under features/ adds to the app, as the default export of its feature.ts or feature.tsx. */
export interface Feature {
  /** Pages inside the shell, under `/<workspace>`. */
  routes?: Route[];
  /** Pages with no shell and no workspace, such as `/sign-in`. */
  publicRoutes?: Route[];
  navigation?: NavigationEntry[];
  /** Rows under the sidebar's fixed entries, such as saved views. */
  sidebar?: ComponentType[];
  /** Each appears at `/settings/<path>`. */
  settings?: SettingsSection[];
  /** On the issue page, between the description and the timeline. */
  issuePanels?: ComponentType<{ issue: Issue }>[];
  /** On a card of Needs you, under what it says. */
  needPanels?: ComponentType<{ need: Resource["Need"] }>[];
  /** Mounted on every page of the shell: for dialogs and `useCommands`. */
  residents?: ComponentType[];
}

let features: Feature[] = [];

export function registerFeatures(found: Feature[]) {
  features = found;
}

export function contributions<Part extends keyof Feature>(part: Part) {
  return features.flatMap<unknown>((feature) => feature[part] ?? []) as NonNullable<Feature[Part]>;
}

export function Contributed<Props extends object>({ parts, props }: { parts: ComponentType<Props>[]; props: Props }) {
  return parts.map((part, key) => createElement(Suspense, { key }, createElement(part, props)));
}
