import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChartColumn, Download } from "lucide-react";
import { Link, useSearchParams } from "wouter";
import { api, workspaceUrl } from "~/api/client";
import { useAgents, useProjects } from "~/api/directory";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { buttonClass } from "~/ui/Button";
import { byName } from "~/ui/fields";
import { Select } from "~/ui/forms";
import { EmptyState, Loaded, Page, Section } from "~/ui/Page";
import { Table } from "~/ui/Table";
import { budgetColumns, budgets, SPENDING } from "./Budgets";
import { Bar, DayChart, dayAfter } from "./DayChart";
import { figure, type Measure, measures } from "./measures";

type Grouping = Resource["UsageReport"]["by"];
type Filters = Record<string, string>;

const useReport = (by: Grouping, filters: Filters) =>
  useQuery({
    queryKey: ["usage", by, filters],
    queryFn: () => api.get("/usage", { query: { ...filters, by } }),
    placeholderData: keepPreviousData,
    meta: { refreshOn: SPENDING },
  });

function CsvLink({ by, filters }: { by: Grouping; filters: Filters }) {
  const query = new URLSearchParams({ ...filters, by, format: "csv" });
  return (
    <a download href={`${workspaceUrl()}/usage?${query}`} className={buttonClass("ghost")}>
      <Download />
      CSV
    </a>
  );
}

function Breakdown({ by, filters, measure }: { by: "agent" | "project"; filters: Filters; measure: Measure }) {
  const [title, header] = by === "agent" ? [t("By agent"), t("Agent")] : [t("By project"), t("Project")];
  const size = (row: Resource["UsageRow"]) => measure.of(row) ?? 0;
  const rows = useReport(by, filters).data?.rows.toSorted((a, b) => size(b) - size(a)) ?? [];
  const most = Math.max(...rows.map(size)) || 1;
  return (
    <Section title={title} actions={<CsvLink by={by} filters={filters} />}>
      <Table
        label={title}
        rows={rows}
        rowKey={(row) => rows.indexOf(row)}
        columns={[
          {
            header,
            className: "w-full",
            cell: (row) => (
              <div className="grid items-center gap-x-3 gap-y-1 md:grid-cols-[12rem_1fr]">
                <span className="font-medium wrap-anywhere">{row.name ?? t("No project")}</span>
                <Bar share={size(row) / most} />
              </div>
            ),
          },
          ...Object.values(measures()).map((each) => ({
            header: each.label,
            className: `min-w-28 text-right whitespace-nowrap tabular-nums ${each.label === measure.label ? "" : "text-muted max-md:hidden"}`,
            cell: (row: Resource["UsageRow"]) => figure(each, row),
          })),
        ]}
      />
    </Section>
  );
}

export default function UsageScreen() {
  const [parameters, setParameters] = useSearchParams();
  const set = (name: string, value: string) =>
    setParameters(Object.entries({ ...Object.fromEntries(parameters), [name]: value }).filter(([, held]) => held));
  const periods = Object.fromEntries([7, 30, 90, 365].map((days) => [days, t("Last {{days}} days", { days })]));
  const [agent = "", project = "", asked = ""] = ["agent", "project", "days"].map((name) => parameters.get(name) ?? "");
  const days = Object.hasOwn(periods, asked) ? asked : "30";
  const since = dayAfter(new Date().toISOString(), 1 - Number(days));
  const filters = { since, ...(agent && { agent }), ...(project && { project }) };
  const all = measures();
  const measure = Object.entries(all).find(([name]) => name === parameters.get("measure"))?.[1] ?? all.cost;
  const limits = useQuery(budgets).data ?? [];
  const matching = limits.filter(
    (each) => (each.agent?.name ?? "") === agent && (each.project?.name ?? "") === project,
  );
  const names = (rows: { name: string }[], chosen: string) => byName([...rows, chosen]);
  const selects = [
    ["days", t("Period"), days, periods],
    ["agent", t("Agent"), agent, { "": t("All agents"), ...names(useAgents(), agent) }],
    ["project", t("Project"), project, { "": t("All projects"), ...names(useProjects(), project) }],
  ] as const;

  return (
    <Page title={t("Usage")} layout="wide" actions={<CsvLink by="day" filters={filters} />}>
      <div className="-mb-4 grid grid-cols-2 gap-2 max-md:*:first:col-span-2 md:max-w-lg md:grid-cols-3">
        {selects.map(([name, label, value, options]) => (
          <Select
            key={name}
            aria-label={label}
            value={value}
            options={options}
            onChange={(event) => set(name, event.target.value)}
          />
        ))}
      </div>
      <Loaded query={useReport("day", filters)}>
        {(report) =>
          report.rows.length ? (
            <>
              <div className="grid grid-cols-2 gap-3 md:grid-cols-4">
                {Object.entries(all).map(([name, each]) => (
                  <button
                    key={name}
                    type="button"
                    aria-pressed={each === measure}
                    className="card px-4 py-3 text-left hover:bg-hover aria-pressed:border-accent"
                    onClick={() => set("measure", name)}
                  >
                    <span className="block text-xs text-muted">{each.label}</span>
                    <span className="text-lg font-semibold tabular-nums md:text-xl">{figure(each, report.total)}</span>
                  </button>
                ))}
                <div className="col-span-full">
                  <DayChart report={report} measure={measure} budgets={matching} />
                </div>
              </div>
              <Breakdown by="agent" filters={filters} measure={measure} />
              <Breakdown by="project" filters={filters} measure={measure} />
            </>
          ) : (
            <EmptyState
              icon={ChartColumn}
              title={t("Nothing was used in this period")}
              body={t("Give an issue to an agent, and its cost shows here as it works.")}
            />
          )
        }
      </Loaded>
      <Section
        title={t("Budgets")}
        description={!limits.length && t("Nothing limits what agents spend yet.")}
        actions={
          <Link href="/settings/budgets" className={buttonClass()}>
            {t("Manage budgets")}
          </Link>
        }
      >
        {limits.length > 0 && (
          <Table label={t("Budgets")} rows={limits} rowKey={({ id }) => id} columns={budgetColumns()} />
        )}
      </Section>
    </Page>
  );
}
