import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import type { Actor, Session } from "~/api/resources";
import { AgentBadge, Avatar } from "~/ui/Avatar";
import { liveSessionsQuery, sessions } from "./replica";
import { doingOf, stateOf } from "./state";

interface DelegateProps {
  issue: string;
  delegate: Actor;
}

function useUnfinished({ issue, delegate }: DelegateProps) {
  useQuery(liveSessionsQuery);
  const isIt = (each: Session) => each.issue === issue && each.agent.id === delegate.id && each.state !== "complete";
  return sessions.useSelect(() => sessions.all().find(isIt));
}

const colors: Partial<Record<Session["state"], string>> = {
  active: "text-muted [&>svg]:text-agent",
  awaiting_input: "font-medium text-warn",
  unresponsive: "text-warn",
  error: "text-bad",
};

/** What the agent is doing this second. */
export function Doing({ session, className }: { session: Session; className?: string }) {
  return (
    <span
      className={clsx(
        "flex min-w-0 items-center gap-1.5 text-xs [&>svg]:m-px [&>svg]:size-3.5",
        colors[session.state] ?? "text-muted",
        className,
      )}
    >
      {stateOf(session).icon}
      <span className="truncate">{doingOf(session)}</span>
    </span>
  );
}

export function CardDelegate(props: DelegateProps) {
  const session = useUnfinished(props);
  return (
    <div className="-mx-3 mt-1 -mb-0.5 flex flex-col gap-1.5 border-t px-3 pt-2">
      <span className="flex items-center gap-1.5 text-xs font-medium text-soft">
        <Avatar actor={props.delegate} size={16} />
        <span className="truncate">{props.delegate.name}</span>
        <AgentBadge type={props.delegate.type} />
      </span>
      {session && <Doing session={session} />}
    </div>
  );
}

export function RowDelegate(props: DelegateProps) {
  const session = useUnfinished(props);
  return (
    <>
      {session && <Doing session={session} className="max-w-56 shrink-0 max-lg:[&>span]:sr-only" />}
      <Avatar actor={props.delegate} labelled />
    </>
  );
}
