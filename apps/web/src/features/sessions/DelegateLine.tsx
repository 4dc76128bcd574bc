import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import type { Actor } from "~/api/resources";
import { AgentBadge, Avatar } from "~/ui/Avatar";
import { liveSessionsQuery, sessions } from "./replica";
import { doingOf, stateOf } from "./state";

const colors: Record<string, string> = {
  awaiting_input: "font-medium text-warn",
  unresponsive: "text-warn",
  error: "text-bad",
};

/** The delegate of an issue, and what it is doing. */
export function DelegateLine({ issue, delegate, className }: { issue: string; delegate: Actor; className?: string }) {
  useQuery(liveSessionsQuery);
  const session = sessions.useSelect(() =>
    sessions.all().find((each) => each.issue === issue && each.agent.id === delegate.id && each.state !== "complete"),
  );
  return (
    <div className={clsx("flex min-w-0 items-center gap-1.5 text-xs", className)}>
      <Avatar actor={delegate} size={16} labelled />
      <span data-wordy aria-hidden className="max-w-24 shrink-0 truncate font-medium text-soft">
        {delegate.name}
      </span>
      <span data-wordy className="flex">
        <AgentBadge type={delegate.type} />
      </span>
      {session && (
        <>
          <span
            className={clsx(
              "flex [&>svg]:size-3",
              session.state === "active" ? "text-agent" : (colors[session.state] ?? "text-muted"),
            )}
          >
            {stateOf(session).icon}
          </span>
          <span data-wordy className={clsx("truncate", colors[session.state] ?? "text-muted")}>
            {doingOf(session)}
          </span>
        </>
      )}
    </div>
  );
}
