import type { Actor, Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { priorityName, statusName } from "~/features/issues/facets";
import { AgentBadge, Avatar } from "~/ui/Avatar";
import { formatDay, Time } from "~/ui/formats";

type Happened = Resource["Happening"];

/** Any value of a field as text: a word, something with a name, or a list of those. */
function wordsOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(wordsOf).join(", ");
  return value && typeof value === "object" ? (value as Actor).name : String(value ?? "");
}

function changeOf(happening: Happened) {
  const [from, to] = [wordsOf(happening.from), wordsOf(happening.to)];
  const said = (set: string, cleared: string) => (to ? set : cleared);
  switch (happening.field) {
    case "status":
      return t("moved it from {{from}} to {{to}}", { from: statusName(from), to: statusName(to) });
    case "priority":
      return t("set the priority to {{to}}", { to: priorityName(to) });
    case "assignee":
      if (to === happening.actor.name) return t("took it on");
      return said(t("assigned it to {{to}}", { to }), t("unassigned {{from}}", { from }));
    case "delegate":
      return said(t("delegated it to {{to}}", { to }), t("took it back from {{from}}", { from }));
    case "title":
      return t("renamed it from “{{from}}”", { from });
    case "body":
      return t("edited the description");
    case "due_date":
      return said(t("made it due on {{to}}", { to: to && formatDay(to) }), t("removed the due date"));
  }
  const names: Record<string, string> = {
    labels: t("Labels"),
    project: t("Project"),
    parent: t("Parent issue"),
    blocked_by: t("Blocked by"),
    repos: t("Repositories"),
  };
  const field = names[happening.field ?? ""] ?? String(happening.field).replaceAll("_", " ");
  return said(t("set “{{field}}” to {{to}}", { field, to }), t("cleared “{{field}}”", { field }));
}

/** Nothing for the steps of a task that only the session needs to show. */
export function sentenceOf(happening: Happened): string | undefined {
  if (happening.field) return changeOf(happening);
  const { data } = happening;
  return {
    "issue.created": t("created the issue"),
    "issue.needs_person": t("paused the agents until a person steps in"),

    "task.completed": data.parked ? t("paused to wait for an answer") : t("finished"),
    "task.failed": t("reported that the task failed"),
    "task.retrying": t("is trying the task again"),
    "task.cancelled": t("stopped the task"),
    "task.approved": t("allowed the task on their machine"),
    "task.declined": t("declined what waited for their machine"),
    "attachment.created": t("attached {{name}}", { name: wordsOf(data.name) }),
    "attachment.deleted": t("deleted {{name}}", { name: wordsOf(data.name) }),
  }[happening.type];
}

export function Happening({ happening }: { happening: Happened }) {
  const { actor, at } = happening;
  return (
    <li className="flex gap-2.5 py-1 pl-[17px] text-xs leading-4.5 text-muted">
      <Avatar actor={actor} />
      <p className="min-w-0 wrap-anywhere">
        <span className="font-medium text-soft">{actor.name}</span> <AgentBadge type={actor.type} />{" "}
        {sentenceOf(happening)} · <Time at={at} className="whitespace-nowrap" />
      </p>
    </li>
  );
}
