import { t } from "~/app/i18n";

export const roleNames = () => ({ member: t("Member"), admin: t("Admin"), owner: t("Owner") });

export const scopeNames = () => ({ read: t("Read only"), write: t("Read and write"), admin: t("Everything") });

/** A scope includes those before it, so the widest one says it all. */
export const scopeName = (scopes: string[]) =>
  Object.entries(scopeNames()).findLast(([scope]) => scopes.includes(scope))?.[1];
