import { viewer } from "~/api/viewer";
import { contributions, type SettingsSection } from "~/app/features";

/** Every feature's sections that the viewer may open, in order. */
export const sections = () =>
  contributions("settings")
    .filter(({ adminOnly }) => viewer.isAdmin || !adminOnly)
    .sort((a, b) => a.order - b.order);

export const hrefOf = ({ path }: SettingsSection) => `/settings/${path.replace(/^\//, "")}`;
