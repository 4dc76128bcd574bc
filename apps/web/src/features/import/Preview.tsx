import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { api } from "~/api/client";
import { queries } from "~/api/queries";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { priorityName, statusName } from "~/features/issues/facets";
import { Notice } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { Table } from "~/ui/Table";

type Import = Resource["Import"];

const PROGRESS_MS = 300;

function Consequences({ job }: { job: Import }) {
  const statuses = job.statuses.map(({ given, name, category, is_new }) =>
    is_new
      ? t("{{given}} (new, behaves as {{category}})", { given, category: statusName(category) })
      : `${given} → ${statusName(name)}`,
  );
  const lists = [
    [t("Status"), statuses],
    [t("Labels to create"), job.new_labels],
    [t("Projects to create"), job.new_projects],
  ] as const;
  return (
    <dl className="grid grid-cols-[auto_1fr] gap-x-4 gap-y-1">
      {lists
        .filter(([, names]) => names.length)
        .map(([heading, names]) => (
          <div key={heading} className="contents">
            <dt className="text-muted">{heading}</dt>
            <dd className="line-clamp-4 wrap-anywhere">{names.join(", ")}</dd>
          </div>
        ))}
    </dl>
  );
}

/** What an import would do, and then how far it has come. */
export function Preview({ previewed }: { previewed: Import }) {
  const { id } = previewed;
  const { data: job } = useQuery({
    queryKey: ["import", id],
    queryFn: () => api.get("/imports/{id}", { id }),
    initialData: previewed,
    refetchInterval: ({ state }) => state.data?.state === "running" && PROGRESS_MS,
  });
  const start = useMutation({
    mutationFn: () => api.post("/imports/{id}/start", { id }),
    onSuccess: (started) => queries.setQueryData(["import", id], started),
  });

  if (job.state === "completed")
    return (
      <Notice role="status">
        {t("Issues imported: {{count}}.", { count: job.created })}{" "}
        <Link href="/issues" className="link">
          {t("Open the board")}
        </Link>
      </Notice>
    );
  return (
    <>
      <Table
        label={t("The first rows")}
        rows={job.sample}
        rowKey={({ row }) => row}
        columns={[
          { header: t("Title"), className: "wrap-anywhere", cell: ({ title }) => title },
          { header: t("Status"), cell: ({ status }) => statusName(status) },
          { header: t("Priority"), className: "max-md:hidden", cell: ({ priority }) => priorityName(priority) },
          { header: t("Labels"), className: "max-md:hidden", cell: ({ labels }) => labels.join(", ") },
          { header: t("Assignee"), className: "max-md:hidden", cell: ({ assignee }) => assignee },
          { header: t("Due date"), className: "whitespace-nowrap", cell: ({ due_date }) => due_date },
        ]}
      />
      <Consequences job={job} />
      {job.warnings.map((warning) => (
        <Notice key={warning}>{warning}</Notice>
      ))}
      {job.failure && <Notice tone="bad">{job.failure}</Notice>}
      <div className="flex items-center gap-3">
        <p className="flex-1">
          {t("New issues: {{new}}. Here already: {{old}}.", { new: job.new, old: job.rows - job.new })}
        </p>
        {job.state === "running" ? (
          <progress aria-label={t("Importing")} value={job.done} max={job.new} className="w-48 accent-accent" />
        ) : (
          <Button variant="primary" disabled={!job.new || start.isPending} onClick={() => start.mutate()}>
            {t("Import them")}
          </Button>
        )}
      </div>
    </>
  );
}
