import { Link } from "wouter";
import { api } from "~/api/client";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { listOf } from "~/features/settings/Collection";
import { ActorName } from "~/ui/Avatar";
import type { Column } from "~/ui/Table";
import { ASIDE } from "~/ui/Table";

export type Task = Resource["Task"];

/** What a task waits for changes with the machines and agents too. */
export const liveTasks = listOf("live-tasks", ["task", "machine", "agent"], (page) =>
  api.get("/tasks", { query: { ...page, live: true } }),
);

export const hrefOf = ({ issue, session_id }: Task) =>
  issue ? `/issues/${issue}?session=${session_id}` : `/sessions/${session_id}`;

/** What the task is, and who does it for whom. */
export const taskColumns = (): Column<Task>[] => [
  {
    header: t("Task"),
    className: "md:w-1/3",
    cell: (task) => (
      <Link href={hrefOf(task)} className="line-clamp-2 min-w-24 wrap-anywhere hover:underline md:line-clamp-1">
        <span className="mr-2 inline-block text-muted tabular-nums">{task.issue ?? t("Chat")}</span>
        <span className="font-medium">{task.title}</span>
      </Link>
    ),
  },
  {
    header: t("Agent"),
    className: ASIDE,
    cell: ({ agent, acting_for }) => (
      <>
        <ActorName actor={agent} className="flex! max-w-56" />
        <span className="line-clamp-1 pl-6 text-xs">{t("for {{name}}", { name: acting_for.name })}</span>
      </>
    ),
  },
];
