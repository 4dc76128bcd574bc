import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { useState } from "react";
import { Link } from "wouter";
import { api } from "~/api/client";
import { language, t } from "~/app/i18n";
import { Badge } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { formatCost, formatDuration, Time } from "~/ui/formats";
import { Segments } from "~/ui/forms";
import { Loaded, Section } from "~/ui/Page";
import { ASIDE, Table } from "~/ui/Table";
import { hrefOf, type Task, taskColumns } from "./tasks";

const LATEST = 200;
const FIRST_ROWS = 10;
const MINUTE = 60_000;
const SPANS = { hour: 60 * MINUTE, day: 1440 * MINUTE, week: 7 * 1440 * MINUTE };

type Run = Task & { start: number; end: number };

function outcomeOf({ status, outcome }: Task) {
  if (status === "failed") return { label: t("Failed"), tone: "bad", bar: "border-bad bg-bad-wash" } as const;
  if (status === "cancelled") return { label: t("Stopped"), tone: "neutral", bar: "border-muted bg-hover" } as const;
  if (outcome === "parked") return { label: t("Paused"), tone: "warn", bar: "border-warn bg-warn-wash" } as const;
  if (status === "completed") return { label: t("Finished"), tone: "good", bar: "border-good bg-good-wash" } as const;
  return { label: t("Running"), tone: "agent", bar: "border-agent bg-agent-wash" } as const;
}

/** Each run in the first lane that is free when it starts, so that lanes show how many ran at once. */
function lanesOf(runs: Run[]) {
  const lanes: Run[][] = [];
  for (const run of runs.toSorted((a, b) => a.start - b.start)) {
    const free = lanes.find((lane) => (lane.at(-1)?.end ?? 0) <= run.start);
    if (free) free.push(run);
    else lanes.push([run]);
  }
  return lanes;
}

/** The table under it says the same to a keyboard or a screen reader. */
function Chart({ runs, from, to }: { runs: Run[]; from: number; to: number }) {
  const percent = (milliseconds: number) => `${(100 * milliseconds) / (to - from)}%`;
  const clock = new Intl.DateTimeFormat(language, {
    weekday: to - from > SPANS.day / 2 ? "short" : undefined,
    hour: "numeric",
    minute: "numeric",
  });
  return (
    <div
      aria-hidden
      className="card grid grid-cols-[minmax(0,6rem)_minmax(0,1fr)] gap-x-3 gap-y-3 p-3 text-xs md:grid-cols-[minmax(0,10rem)_minmax(0,1fr)]"
    >
      {[...Map.groupBy(runs, (run) => run.machine ?? "")].sort().map(([machine, ran]) => [
        <span key={`name ${machine}`} className="truncate leading-5 font-medium">
          {machine}
        </span>,
        <div key={machine} className="flex flex-col gap-0.5 overflow-hidden rounded-sm bg-sunken">
          {lanesOf(ran).map((lane) => (
            <div key={lane[0]?.id} className="relative h-5">
              {lane.map((run) => (
                <Link
                  key={run.id}
                  href={hrefOf(run)}
                  tabIndex={-1}
                  title={[run.issue, run.title, run.agent.name, outcomeOf(run).label].filter(Boolean).join(" · ")}
                  className={clsx(
                    "absolute h-5 min-w-1 overflow-hidden rounded-xs border-l-2 indent-1.5 text-2xs leading-5 whitespace-nowrap text-soft",
                    outcomeOf(run).bar,
                  )}
                  style={{ right: percent(to - run.end), width: percent(run.end - Math.max(from, run.start)) }}
                >
                  {`${run.issue ?? t("Chat")} · ${run.agent.name}`}
                </Link>
              ))}
            </div>
          ))}
        </div>,
      ])}
      <div className="col-start-2 flex justify-between text-2xs text-muted">
        <span>{clock.format(from)}</span>
        <span className="max-md:hidden">{clock.format((from + to) / 2)}</span>
        <span>{t("Now")}</span>
      </div>
    </div>
  );
}

function Runs({ tasks, span, now }: { tasks: Task[]; span: number; now: number }) {
  const [limit, setLimit] = useState(FIRST_ROWS);
  const runs = tasks
    .flatMap((task) =>
      task.started_at && task.status !== "queued"
        ? { ...task, start: Date.parse(task.started_at), end: task.finished_at ? Date.parse(task.finished_at) : now }
        : [],
    )
    .filter(({ end }) => end > now - span);
  if (!runs.length)
    return (
      <p className="card p-4 text-muted">{t("Nothing ran in this time. Choose a longer one, or delegate an issue.")}</p>
    );
  const earliest = Math.min(now - MINUTE, ...runs.map(({ start }) => start));
  return (
    <>
      <Chart runs={runs} from={Math.max(now - span, earliest - (now - earliest) / 50)} to={now} />
      <Table
        label={t("Timeline")}
        rows={runs.slice(0, limit)}
        rowKey={({ id }) => id}
        columns={[
          ...taskColumns(),
          { header: t("Machine"), className: ASIDE, cell: ({ machine }) => machine },
          { header: t("Status"), cell: (run) => <Badge tone={outcomeOf(run).tone}>{outcomeOf(run).label}</Badge> },
          { header: t("Started"), className: ASIDE, cell: ({ started_at }) => started_at && <Time at={started_at} /> },
          {
            header: t("Took"),
            className: "text-right whitespace-nowrap text-muted tabular-nums",
            cell: ({ start, end, usage }) => (
              <>
                {formatDuration((end - start) / 1000)}
                {usage.cost_ticks !== null && <span className="block text-xs">{formatCost(usage.cost_ticks)}</span>}
              </>
            ),
          },
        ]}
      />
      {runs.length > limit && (
        <Button className="self-center" onClick={() => setLimit(LATEST)}>
          {t("Show all")}
        </Button>
      )}
    </>
  );
}

export function Timeline() {
  const [span, setSpan] = useState<keyof typeof SPANS>("day");
  const query = useQuery({
    queryKey: ["latest-tasks"],
    queryFn: async () => (await api.get("/tasks", { query: { limit: LATEST } })).items,
    meta: { refreshOn: ["task"] },
    refetchInterval: 10_000,
  });
  return (
    <Section
      title={t("Timeline")}
      description={t("Who ran what, among the latest {{count}} tasks.", { count: LATEST })}
      actions={
        <Segments
          label={t("Period")}
          value={span}
          onChange={setSpan}
          options={{ hour: t("Hour"), day: t("Day"), week: t("Week") }}
        />
      }
    >
      <Loaded query={query}>{(tasks) => <Runs tasks={tasks} span={SPANS[span]} now={query.dataUpdatedAt} />}</Loaded>
    </Section>
  );
}
