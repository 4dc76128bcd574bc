import { CircleAlert, CircleCheck, CirclePause, CircleStop, Clock, MessageCircleQuestion } from "lucide-react";
import type { ReactNode } from "react";
import type { Activity, Session } from "~/api/resources";
import { t } from "~/app/i18n";
import { Badge, type Tone } from "~/ui/Badge";
import { Spinner } from "~/ui/icons";

const MAIN_ARGUMENTS = ["command", "file_path", "path", "pattern", "query", "url", "description"];
const LINE = 200;

/** The one argument that says most about a tool call. */
export function argumentOf({ input, body }: Activity) {
  const fields = (input ?? {}) as Record<string, unknown>;
  const main = typeof input === "string" ? input : MAIN_ARGUMENTS.map((name) => fields[name]).find(Boolean);
  return String(main ?? body).slice(0, LINE);
}

/** The plan itself is shown, so the calls that replace it are noise. */
export const setsPlan = ({ type, tool }: Activity) =>
  type === "action" && /^todo_?write$|(update|set)_plan$/i.test(tool ?? "");

export const lineOf = (activity: Activity) =>
  activity.tool ? `${activity.tool} ${argumentOf(activity)}` : activity.body.slice(0, LINE);

export function stateOf({ state, task, taken_over_by }: Session): { label: string; tone: Tone; icon: ReactNode } {
  if (taken_over_by)
    return { label: t("Taken over by {{name}}", { name: taken_over_by.name }), tone: "accent", icon: <CirclePause /> };
  if (state === "active") return { label: t("Working"), tone: "agent", icon: <Spinner /> };
  if (state === "awaiting_input") return { label: t("Needs an answer"), tone: "warn", icon: <MessageCircleQuestion /> };
  if (state === "pending") return { label: t("Queued"), tone: "neutral", icon: <Clock /> };
  if (state === "unresponsive") return { label: t("Unresponsive"), tone: "warn", icon: <CircleAlert /> };
  if (state === "error") return { label: t("Failed"), tone: "bad", icon: <CircleAlert /> };
  if (task?.status === "cancelled") return { label: t("Stopped"), tone: "neutral", icon: <CircleStop /> };
  return { label: t("Finished"), tone: "good", icon: <CircleCheck /> };
}

export function StateBadge({ session }: { session: Session }) {
  const { label, tone, icon } = stateOf(session);
  return (
    <Badge tone={tone}>
      {icon}
      {label}
    </Badge>
  );
}

/** What the agent is doing this second. */
export function doingOf(session: Session) {
  const { state, task, latest } = session;
  const step = session.plan.find(({ status }) => status === "in_progress");
  if (state === "active" && latest && latest.task_id === task?.id)
    return step && setsPlan(latest) ? step.content : lineOf(latest);
  return state === "pending" && task?.waiting_for
    ? t("Waiting for {{what}}", { what: task.waiting_for })
    : stateOf(session).label;
}

export function hrefOf({ id, issue, private: isChat }: Session) {
  return issue ? `/issues/${issue}?session=${id}` : `/${isChat ? "chats" : "sessions"}/${id}`;
}
