import { useQuery } from "@tanstack/react-query";
import { api, everyRow } from "~/api/client";
import { onEvent } from "~/api/feed";
import { createReplica } from "~/api/replica";
import type { Session } from "~/api/resources";

export const sessions = createReplica<Session>(
  (session) => session.id,
  (session, known) => session.last_seq < known.last_seq,
);

onEvent(({ type, subject_id, session, task, activities }) => {
  if (type === "chat.deleted" && subject_id) return sessions.hear(subject_id, null);
  const latest = activities?.at(-1);
  const known = sessions.get(latest?.session_id ?? task?.session_id ?? "");
  if (session) sessions.hear(session.id, session);
  else if (known && latest) sessions.hear(known.id, { ...known, latest, last_seq: latest.seq });
  else if (known && task && task.id === known.task?.id) sessions.hear(known.id, { ...known, task });
});

export const isLive = ({ task }: Session) => !!task && ["queued", "dispatched", "running"].includes(task.status);

export const latestFirst = (a: Session, b: Session) => (b.task ?? b).created_at.localeCompare((a.task ?? a).created_at);

function loadSessions(filter: { issue: string } | { live: true }) {
  const request = everyRow((page) => api.get("/sessions", { query: { ...filter, ...page } }));
  return sessions.load(request).then(() => null);
}

/** What a queued task waits for changes with the machines, and no event of its own says so. */
export const liveSessionsQuery = {
  queryKey: ["sessions", "live"],
  queryFn: () => loadSessions({ live: true }),
  staleTime: Number.POSITIVE_INFINITY,
  meta: { refreshOn: ["machine"] },
};

/** The issue's sessions, the one with the latest task first. */
export function useSessionsOf(issue: string) {
  useQuery({ queryKey: ["sessions", issue], queryFn: () => loadSessions({ issue }) });
  const ids = sessions.useSelect(() =>
    sessions
      .all()
      .filter((session) => session.issue === issue)
      .sort(latestFirst)
      .map((session) => session.id)
      .join(),
  );
  return ids ? ids.split(",") : [];
}

export function useSession(id: string) {
  const session = sessions.useRow(id);
  const { error, refetch } = useQuery({
    queryKey: ["session", id],
    queryFn: () => sessions.load(api.get("/sessions/{id}", { id })),
    enabled: !session,
  });
  return { session, error, refetch };
}
