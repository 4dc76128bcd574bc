import { Plus } from "lucide-react";
import { language, t } from "~/app/i18n";
import { showNewIssue } from "~/features/issues/NewIssue";
import type { Change } from "~/features/issues/replica";
import { Button, IconButton } from "~/ui/Button";
import { type Group, useNextPage } from "./groups";

export function GroupTitle({ group }: { group: Group }) {
  return (
    <>
      {group.icon}
      <span className="truncate font-medium">{group.label}</span>
      <span className="text-muted tabular-nums">{group.count.toLocaleString(language)}</span>
    </>
  );
}

export function AddToGroup({ group, preset }: { group: Group; preset: Change }) {
  return (
    <IconButton
      label={t("New issue in {{group}}", { group: group.label })}
      className="ml-auto"
      onClick={() => showNewIssue({ ...preset, ...group.change })}
    >
      <Plus />
    </IconButton>
  );
}

/** Stands where a group's rows run out, and reads the next page while it is near the screen. */
export function MoreRows({ more }: { more: NonNullable<Group["more"]> }) {
  const { error, refetch } = useNextPage(more);
  return (
    <div className="flex h-10 items-center justify-center gap-2 text-xs text-muted">
      {error && (
        <>
          <span className="truncate">{error.message}</span>
          <Button onClick={() => refetch()}>{t("Try again")}</Button>
        </>
      )}
    </div>
  );
}
