import clsx from "clsx";
import { Box, Calendar, FolderGit2, GitBranch, Tag } from "lucide-react";
import type { ReactNode } from "react";
import { useRepos } from "~/api/directory";
import { t } from "~/app/i18n";
import { AgentBadge, Avatar } from "~/ui/Avatar";
import { Dot } from "~/ui/Badge";
import { formatDay } from "~/ui/formats";
import { PriorityIcon, StatusIcon } from "~/ui/icons";
import { Picker } from "~/ui/Picker";
import { choosersFor, type Fields, type Property, type Subject } from "./choosers";
import { priorityName, statusName } from "./facets";

/** A row of buttons, one for each property, that open its picker. */
export function Properties({ fields, subject }: { fields: Fields; subject: Subject }) {
  const choosers = choosersFor(subject);
  const repos = useRepos();
  const { assignee, delegate, labels, project, due_date } = fields;

  const button = (
    property: Property,
    name: string,
    icon: ReactNode,
    value: string | null | undefined,
    badge?: ReactNode,
  ) => (
    <Picker
      {...choosers[property]}
      trigger={
        <button
          type="button"
          className={clsx(
            "relative flex h-7 max-w-64 items-center gap-1.5 rounded-md border px-2 text-xs font-medium hover:bg-hover data-popup-open:bg-hover pointer-coarse:h-9 [&>.lucide]:size-3.5 [&>.lucide]:text-muted",
            value ? "bg-raised text-ink shadow-card" : "text-muted",
          )}
        >
          {icon}
          {value && <span className="sr-only">{name}: </span>}
          <span className="truncate">{value || name}</span>
          {badge}
        </button>
      }
    />
  );

  return (
    <div className="flex flex-wrap gap-1.5">
      {button("status", t("Status"), <StatusIcon category={fields.category} />, statusName(fields.status))}
      {button(
        "priority",
        t("Priority"),
        <PriorityIcon priority={fields.priority} />,
        fields.priority === "none" ? null : priorityName(fields.priority),
      )}
      {button("assign", t("Assignee"), <Avatar actor={assignee} size={16} />, assignee?.name)}
      {delegate &&
        button(
          "assign",
          t("Delegate"),
          <Avatar actor={delegate} size={16} />,
          delegate.name,
          <AgentBadge type={delegate.type} />,
        )}
      {button(
        "labels",
        t("Labels"),
        labels.length ? labels.slice(0, 3).map((label) => <Dot key={label.id} color={label.color} />) : <Tag />,
        labels.map((label) => label.name).join(", "),
      )}
      {button("project", t("Project"), <Box />, project?.name)}
      {button("due", t("Due date"), <Calendar />, due_date && formatDay(due_date))}
      {fields.base_branch && button("base", t("Base branch"), <GitBranch />, fields.base_branch)}
      {repos.length > 1 && button("repos", t("Repository"), <FolderGit2 />, fields.repos.join(", "))}
    </div>
  );
}
