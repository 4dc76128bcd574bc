import { useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { Link } from "wouter";
import { api } from "~/api/client";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { Log } from "~/features/settings/Log";
import { Badge, Chip, Notice, type Tone } from "~/ui/Badge";
import { Dialog, showDialog } from "~/ui/Dialog";
import { FieldGroup } from "~/ui/fields";
import { formatMoment, Time } from "~/ui/formats";
import { EmptyState } from "~/ui/Page";
import { ASIDE } from "~/ui/Table";

type Run = Resource["AutopilotRun"];

/** The events after which a run may stand differently. */
export const RUNNING = ["autopilot", "task.dispatched", "task.completed", "task.failed", "task.cancelled"];

export function RunStatus({ status }: Run) {
  const looks: Record<Run["status"], [string, Tone]> = {
    queued: [t("Queued"), "warn"],
    dispatched: [t("Working"), "agent"],
    running: [t("Working"), "agent"],
    completed: [t("Finished"), "good"],
    failed: [t("Failed"), "bad"],
    cancelled: [t("Cancelled"), "neutral"],
    skipped: [t("Skipped"), "neutral"],
    merged: [t("Merged"), "neutral"],
  };
  return <Badge tone={looks[status][1]}>{looks[status][0]}</Badge>;
}

export const showRuns = (autopilot: Resource["Autopilot"]) =>
  showDialog((close) => <Runs autopilot={autopilot} close={close} />);

function Runs({ autopilot, close }: { autopilot: Resource["Autopilot"]; close: () => void }) {
  const { id: name, paused, pause_reason } = autopilot;
  const next = useQuery({
    queryKey: ["autopilots", name, "next"],
    queryFn: () => api.get("/autopilots/{name}/next", { name }),
    meta: { refreshOn: ["autopilot"] },
  });
  const triggers = { cron: t("Schedule"), webhook: "Webhook", manual: t("By hand") };
  return (
    <Dialog wide title={autopilot.name} onClose={close}>
      {pause_reason && <Notice tone="warn">{pause_reason}</Notice>}
      {!paused && !!next.data?.items.length && (
        <FieldGroup label={t("Next runs")}>
          <div className="flex flex-wrap gap-1.5">
            {next.data.items.map((slot) => (
              <Chip key={slot}>{formatMoment(slot)}</Chip>
            ))}
          </div>
        </FieldGroup>
      )}
      <Log
        label={t("Runs")}
        queryKey={["autopilots", name, "runs"]}
        page={(query) => api.get("/autopilots/{name}/runs", { name, query })}
        refreshOn={RUNNING}
        rowKey={({ id }) => id}
        empty={<EmptyState icon={History} title={t("It has not run yet")} body={t("Try it with Run now.")} />}
        columns={[
          { header: t("When"), className: "whitespace-nowrap", cell: ({ created_at }) => <Time at={created_at} /> },
          { header: t("Started by"), className: ASIDE, cell: ({ trigger }) => triggers[trigger] },
          {
            header: t("Status"),
            className: "w-full",
            cell: (run) => (
              <div className="flex flex-wrap items-center gap-x-2 text-xs wrap-anywhere text-muted">
                <RunStatus {...run} />
                {run.reason}
                {run.missed > 0 && <span>{t("Missed slots merged into it: {{count}}", { count: run.missed })}</span>}
              </div>
            ),
          },
          {
            cell: ({ issue, session_id }) =>
              session_id && (
                <Link
                  href={issue ? `/issues/${issue}` : `/sessions/${session_id}`}
                  className="whitespace-nowrap text-accent"
                  onClick={close}
                >
                  {issue ?? t("Session")}
                </Link>
              ),
          },
        ]}
      />
    </Dialog>
  );
}
