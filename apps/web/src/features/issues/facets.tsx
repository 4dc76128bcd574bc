import { Box, CircleDot, CircleSlash, CircleUserRound, type LucideIcon, SignalHigh, Sparkles, Tag } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { useActors, useLabels, useProjects, useStatuses } from "~/api/directory";
import type { Issue, Priority } from "~/api/resources";
import { t } from "~/app/i18n";
import { Avatar } from "~/ui/Avatar";
import { Dot } from "~/ui/Badge";
import { PriorityIcon, StatusIcon } from "~/ui/icons";
import type { Change } from "./replica";

const NONE = "none";
export const PRIORITIES: Priority[] = ["urgent", "high", "medium", "low", "none"];

export const priorityName = (priority: string) =>
  ({ urgent: t("Urgent"), high: t("High"), medium: t("Medium"), low: t("Low") })[priority] ?? t("No priority");

/** The built-in statuses are translated. A workspace's own keep their names. */
export const statusName = (status: string) =>
  ({
    backlog: t("Backlog"),
    todo: t("Todo"),
    in_progress: t("In Progress"),
    in_review: t("In Review"),
    blocked: t("Blocked"),
    done: t("Done"),
    cancelled: t("Cancelled"),
  })[status] ?? status;

/** The properties that issues are filtered and grouped by. The names are the API's query parameters. */
export const facets = {
  status: { label: () => t("Status"), icon: CircleDot, valuesOf: (issue) => [issue.status] },
  priority: { label: () => t("Priority"), icon: SignalHigh, valuesOf: (issue) => [issue.priority] },
  assignee: { label: () => t("Assignee"), icon: CircleUserRound, valuesOf: (issue) => [issue.assignee?.id ?? NONE] },
  delegate: { label: () => t("Delegate"), icon: Sparkles, valuesOf: (issue) => [issue.delegate?.id ?? NONE] },
  project: { label: () => t("Project"), icon: Box, valuesOf: (issue) => [issue.project?.id ?? NONE] },
  label: { label: () => t("Labels"), icon: Tag, valuesOf: (issue) => issue.labels.map((label) => label.id) },
} satisfies Record<string, { label: () => string; icon: LucideIcon; valuesOf: (issue: Issue) => string[] }>;

export type Facet = keyof typeof facets;
export const FACETS = Object.keys(facets) as Facet[];

export interface FacetValue {
  id: string;
  label: string;
  icon: ReactNode;
  /** What gives an issue this value. */
  change: Change;
}

export function useFacetValues(): Record<Facet, FacetValue[]> {
  const statuses = useStatuses();
  const actors = useActors();
  const projects = useProjects();
  const labels = useLabels();
  return useMemo(() => {
    const role = (field: "assignee" | "delegate", type: string, nobody: string) => [
      ...actors
        .filter((actor) => (actor.type === "member") === (type === "member"))
        .map((actor) => ({
          id: actor.id,
          label: actor.name,
          icon: <Avatar actor={actor} />,
          change: { [field]: actor },
        })),
      { id: NONE, label: nobody, icon: <Avatar actor={null} />, change: { [field]: null } },
    ];
    return {
      status: statuses.map(({ name, category }) => ({
        id: name,
        label: statusName(name),
        icon: <StatusIcon category={category} />,
        change: { status: name, category },
      })),
      priority: PRIORITIES.map((priority) => ({
        id: priority,
        label: priorityName(priority),
        icon: <PriorityIcon priority={priority} />,
        change: { priority },
      })),
      assignee: role("assignee", "member", t("No assignee")),
      delegate: role("delegate", "agent", t("No delegate")),
      project: [
        ...projects.map((project) => ({ id: project.id, label: project.name, icon: <Box />, change: { project } })),
        { id: NONE, label: t("No project"), icon: <CircleSlash />, change: { project: null } },
      ],
      label: labels.map((label) => ({
        id: label.id,
        label: label.name,
        icon: <Dot color={label.color} />,
        change: { labels: [label] },
      })),
    };
  }, [statuses, actors, projects, labels]);
}
