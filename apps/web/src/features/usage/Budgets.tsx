import { Wallet } from "lucide-react";
import { api } from "~/api/client";
import { useAgents, useProjects } from "~/api/directory";
import type { Resource } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { Collection, listOf } from "~/features/settings/Collection";
import { Badge } from "~/ui/Badge";
import type { FormSpec } from "~/ui/dialogs";
import { deletion } from "~/ui/dialogs";
import { byId, FieldRow } from "~/ui/fields";
import { formatCost, formatCount, formatDay, TICKS_PER_DOLLAR } from "~/ui/formats";
import { SelectField, TextField } from "~/ui/forms";
import type { Column } from "~/ui/Table";
import { ASIDE, RowName } from "~/ui/Table";
import { Bar } from "./DayChart";

type Budget = Resource["Budget"];

const DOLLAR_A_MILLION = TICKS_PER_DOLLAR / 1e6;

/** The events after which usage has changed. */
export const SPENDING = ["task.used", "task.completed", "task.failed", "task.cancelled"];

export const budgets = listOf("budgets", ["budget", ...SPENDING], (query) => api.get("/budgets", { query }));

const periods = () => ({ task: t("Each task"), day: t("Each day"), week: t("Each week"), month: t("Each month") });

function Standing({ spent, cost_ticks, tokens }: Budget) {
  const against = (format: (value: number) => string, limit: number, used?: number) =>
    used === undefined ? format(limit) : `${format(used)} / ${format(limit)}`;
  const figures = [
    cost_ticks && `${spent?.estimated ? "≈ " : ""}${against(formatCost, cost_ticks, spent?.cost_ticks)}`,
    tokens && t("{{count}} tokens", { count: against(formatCount, tokens, spent?.tokens) }),
  ];
  const percent = spent?.percent ?? 0;
  return (
    <div className="flex flex-col gap-1 text-xs tabular-nums">
      <span className="flex justify-between gap-3">
        {figures.filter(Boolean).join(" · ")}
        {spent && <span className="text-muted">{percent}%</span>}
      </span>
      {spent && (
        <Bar share={percent / 100} className={percent >= 100 ? "fill-bad" : percent >= 80 ? "fill-warn" : undefined} />
      )}
    </div>
  );
}

export const budgetColumns = (): [Column<Budget>, ...Column<Budget>[]] => [
  {
    header: t("Name"),
    cell: ({ name, per, agent, project, spent }) => (
      <RowName
        icon={<Wallet />}
        name={name}
        detail={[periods()[per], agent?.name, project?.name].filter(Boolean).join(" · ")}
      >
        {spent && spent.percent >= 100 && <Badge tone="bad">{t("Used up")}</Badge>}
      </RowName>
    ),
  },
  { header: t("Limit"), className: "w-2/5", cell: (budget) => <Standing {...budget} /> },
  { header: t("Renews"), className: ASIDE, cell: ({ spent }) => spent && formatDay(spent.renews) },
];

function Fields({ budget }: { budget?: Budget }) {
  const money = { type: "number", min: 0.0001, step: "any" };
  return (
    <>
      <FieldRow>
        <TextField label={t("Name")} name="name" required defaultValue={budget?.name} />
        <SelectField label={t("Applies to")} name="per" options={periods()} defaultValue={budget?.per ?? "month"} />
      </FieldRow>
      <FieldRow>
        <TextField
          label={t("Limit in US dollars")}
          name="dollars"
          {...money}
          defaultValue={budget?.cost_ticks ? budget.cost_ticks / TICKS_PER_DOLLAR : ""}
        />
        <TextField
          label={t("Limit in tokens")}
          name="tokens"
          type="number"
          min={1}
          defaultValue={budget?.tokens ?? ""}
        />
      </FieldRow>
      <FieldRow>
        <SelectField
          label={t("Agent")}
          name="agent"
          defaultValue={budget?.agent?.id}
          options={{ "": t("All agents"), ...byId([budget?.agent, ...useAgents()]) }}
        />
        <SelectField
          label={t("Project")}
          name="project"
          defaultValue={budget?.project?.id}
          options={{ "": t("All projects"), ...byId([budget?.project, ...useProjects()]) }}
        />
      </FieldRow>
      <TextField
        label={t("Assumed price")}
        name="assumed"
        {...money}
        required
        defaultValue={budget ? budget.assumed_ticks_per_token / DOLLAR_A_MILLION : 15}
        hint={t("The US dollars at which a million tokens count when their price is unknown.")}
      />
    </>
  );
}

const form = (budget?: Budget): FormSpec => ({
  title: budget ? t("Edit budget") : t("New budget"),
  fields: <Fields budget={budget} />,
  save({ text, optional, number }) {
    const dollars = number("dollars");
    const body = {
      name: text("name"),
      per: text<Budget["per"]>("per"),
      agent: optional("agent"),
      project: optional("project"),
      cost_ticks: dollars && Math.round(dollars * TICKS_PER_DOLLAR),
      tokens: number("tokens"),
      assumed_ticks_per_token: Math.round(Number(text("assumed")) * DOLLAR_A_MILLION),
    };
    return budget ? api.patch("/budgets/{name}", { name: budget.id, body }) : api.post("/budgets", { body });
  },
});

export default function Budgets() {
  return (
    <Collection
      title={t("Budgets")}
      description={t("A budget warns at 80%. At 100% it stops the work that it covers.")}
      list={budgets}
      empty={{ icon: Wallet, title: t("No budgets yet"), body: t("An admin can start with one for each month.") }}
      columns={budgetColumns()}
      create={viewer.isAdmin && form()}
      edit={(budget) => viewer.isAdmin && form(budget)}
      remove={({ id, name }) =>
        viewer.isAdmin &&
        deletion(name, t("Tasks that wait for it go ahead."), () => api.delete("/budgets/{name}", { name: id }))
      }
    />
  );
}
