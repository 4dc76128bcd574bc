import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleStop } from "lucide-react";
import { useState } from "react";
import { api } from "~/api/client";
import { useMachines } from "~/api/directory";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { PRIORITIES } from "~/features/issues/facets";
import { ApprovalButton } from "~/features/needs-you/Approval";
import { liveSessionsQuery, sessions } from "~/features/sessions/replica";
import { StateBadge } from "~/features/sessions/state";
import { Badge } from "~/ui/Badge";
import { Button, IconButton } from "~/ui/Button";
import { Time } from "~/ui/formats";
import { Loaded, Section } from "~/ui/Page";
import { ASIDE, Table } from "~/ui/Table";
import { liveTasks, type Task, taskColumns } from "./tasks";

const FIRST_ROWS = 20;

/** Those that wait come first, in the order in which they will start. */
const inTurn = (a: Task, b: Task) =>
  Number(b.status === "queued") - Number(a.status === "queued") ||
  PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority) ||
  a.created_at.localeCompare(b.created_at);

function State({ status, waiting_for, machine, session_id }: Task) {
  const session = sessions.useRow(session_id);
  if (waiting_for)
    return <span className="wrap-anywhere text-warn">{t("Waiting for {{what}}", { what: waiting_for })}</span>;
  if (status === "queued") return <Badge>{t("Queued")}</Badge>;
  return (
    <span className="flex flex-wrap items-center gap-x-2 wrap-anywhere text-soft">
      {t("Running on {{machine}}", { machine: machine ?? "" })}
      {session && session.state !== "active" && <StateBadge session={session} />}
    </span>
  );
}

export function Queue() {
  const [limit, setLimit] = useState(FIRST_ROWS);
  const hasPrivateMachine = useMachines().some(({ owner, shared }) => owner.id === viewer.member.id && !shared);
  const stop = useMutation({ mutationFn: (id: string) => api.post("/tasks/{id}/stop", { id }) });
  useQuery(liveSessionsQuery);
  const query = useQuery(liveTasks);
  const waiting = query.data?.filter(({ status }) => status === "queued").length ?? 0;
  const running = (query.data?.length ?? 0) - waiting;
  return (
    <Section title={t("Queue")} description={t("{{running}} running, {{waiting}} waiting", { running, waiting })}>
      <Loaded query={query}>
        {(tasks) => (
          <Table
            label={t("Queue")}
            rows={tasks.toSorted(inTurn).slice(0, limit)}
            rowKey={({ id }) => id}
            empty={<p className="p-4 text-muted">{t("Nothing is waiting. Press D on an issue to delegate it.")}</p>}
            columns={[
              ...taskColumns(),
              { header: t("Status"), cell: (task) => <State {...task} /> },
              { header: t("Created"), className: ASIDE, cell: ({ created_at }) => <Time at={created_at} /> },
              {
                cell: (task) => (
                  <div className="flex items-center justify-end gap-1 max-md:flex-col max-md:items-end">
                    {task.needs_approval && hasPrivateMachine && <ApprovalButton task={task} />}
                    <IconButton label={t("Stop")} onClick={() => stop.mutate(task.id)}>
                      <CircleStop />
                    </IconButton>
                  </div>
                ),
              },
            ]}
          />
        )}
      </Loaded>
      {running + waiting > limit && (
        <Button className="self-center" onClick={() => setLimit(Number.POSITIVE_INFINITY)}>
          {t("Show all")}
        </Button>
      )}
    </Section>
  );
}
