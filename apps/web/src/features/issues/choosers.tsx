import { Calendar, CalendarX, FolderGit2, GitBranch, Plus, UserRoundX, X } from "lucide-react";
import { api } from "~/api/client";
import { useAssignables, useLabels, useRepos } from "~/api/directory";
import { refresh } from "~/api/queries";
import type { Issue, Resource } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { useSquadChoices } from "~/features/automation/squadChoices";
import { useIssueChoices } from "~/features/search/results";
import { Avatar } from "~/ui/Avatar";
import { Dot } from "~/ui/Badge";
import { formatDay } from "~/ui/formats";
import type { Choice, ChooserProps } from "~/ui/Picker";
import { toastError } from "~/ui/toasts";
import { useFacetValues } from "./facets";
import { type Change, editIssues, issues } from "./replica";

export type Fields = Pick<
  Issue,
  | "status"
  | "category"
  | "priority"
  | "assignee"
  | "delegate"
  | "labels"
  | "project"
  | "repos"
  | "due_date"
  | "parent"
  | "base_branch"
>;

/** What a picker edits: saved issues, or the draft of a new one. */
export interface Subject {
  useFields: () => Fields[];
  edit: (change: (fields: Fields) => Change) => void;
}

export function subjectOf(keys: string[]): Subject {
  const current = () => keys.flatMap((key) => issues.get(key) ?? []);
  return {
    useFields() {
      issues.useVersion();
      return current();
    },
    edit: (change) => editIssues(current(), change),
  };
}

function useValueChoices(subject: Subject, facet: "status" | "priority" | "project"): Choice[] {
  const fields = subject.useFields();
  return useFacetValues()[facet].map((value) => ({
    ...value,
    checked: fields.every((own) => (facet === "project" ? (own.project?.id ?? "none") : own[facet]) === value.id),
    run: () => subject.edit(() => value.change),
  }));
}

function useAssignChoices(subject: Subject): Choice[] {
  const fields = subject.useFields();
  const rows = useAssignables();
  const squads = useSquadChoices((delegate) => subject.edit(() => ({ delegate })));
  const choiceOf = ({ actor, refusal, online }: Resource["Assignable"]): Choice => {
    const member = actor.type === "member";
    const role = member ? "assignee" : "delegate";
    return {
      id: actor.id,
      label: actor.name,
      icon: <Avatar actor={actor} />,
      group: member ? t("Members") : t("Agents"),
      hint: actor.id === viewer.member.id ? t("You") : !member && !online && !refusal && t("Offline, starts when back"),
      checked: fields.every((own) => own[role]?.id === actor.id),
      refusal: refusal ?? undefined,
      run: () => subject.edit(() => ({ [role]: actor })),
    };
  };
  const clear = (role: "assignee" | "delegate", label: string, icon: Choice["icon"]) =>
    fields.some((own) => own[role])
      ? [{ id: role, label, icon, group: t("Remove"), run: () => subject.edit(() => ({ [role]: null })) }]
      : [];
  return [
    ...rows.filter((row) => row.actor.type === "member").map(choiceOf),
    ...rows.filter((row) => row.actor.type !== "member").map(choiceOf),
    ...squads,
    ...clear("delegate", t("Remove the delegate"), <X />),
    ...clear("assignee", t("Unassign"), <UserRoundX />),
  ];
}

function useLabelChoices(subject: Subject, query: string): Choice[] {
  const fields = subject.useFields();
  const labels = useLabels();
  const set = (label: Issue["labels"][number], on: boolean) =>
    subject.edit((own) => ({ labels: [...own.labels.filter(({ id }) => id !== label.id), ...(on ? [label] : [])] }));
  const choices: Choice[] = labels.map((label) => {
    const checked = fields.every((own) => own.labels.some(({ id }) => id === label.id));
    return {
      id: label.id,
      label: label.name,
      icon: <Dot color={label.color} />,
      checked,
      keepOpen: true,
      run: () => set(label, !checked),
    };
  });
  async function create() {
    set(await api.post("/labels", { body: { name: query } }), true);
    refresh("labels");
  }
  const isNew = query && !labels.some((label) => label.name.toLowerCase() === query.toLowerCase());
  if (isNew)
    choices.push({
      id: "new",
      label: t("Create the label “{{name}}”", { name: query }),
      icon: <Plus />,
      unfiltered: true,
      run: () => create().catch(toastError),
    });
  return choices;
}

function useRepoChoices(subject: Subject): Choice[] {
  const fields = subject.useFields();
  return useRepos().map(({ id, name }) => {
    const checked = fields.every((own) => own.repos.includes(name));
    const toggle = (own: Fields) => ({
      repos: [...own.repos.filter((other) => other !== name), ...(checked ? [] : [name])],
    });
    return { id, label: name, icon: <FolderGit2 />, checked, keepOpen: true, run: () => subject.edit(toggle) };
  });
}

/** The date here, so many days from now, as YYYY-MM-DD. */
export function dayFromNow(days: number) {
  const now = new Date();
  return new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() + days)).toISOString().slice(0, 10);
}

function dueChoices(subject: Subject, query: string): Choice[] {
  const due = (label: string, due_date: string) => ({
    id: label,
    label,
    hint: formatDay(due_date),
    icon: <Calendar />,
    run: () => subject.edit(() => ({ due_date })),
  });
  if (/^\d{4}-\d\d-\d\d$/.test(query) && new Date(query).toJSON()?.startsWith(query)) return [due(query, query)];
  return [
    due(t("Today"), dayFromNow(0)),
    due(t("Tomorrow"), dayFromNow(1)),
    due(t("In a week"), dayFromNow(7)),
    due(t("In two weeks"), dayFromNow(14)),
    { id: "none", label: t("No due date"), icon: <CalendarX />, run: () => subject.edit(() => ({ due_date: null })) },
  ];
}

function baseChoices(subject: Subject, query: string): Choice[] {
  const base = (label: string, base_branch: string | null) => ({
    id: label,
    label,
    icon: <GitBranch />,
    run: () => subject.edit(() => ({ base_branch })),
  });
  return [query ? base(query, query) : base(t("The repository's default"), null)];
}

function useParentChoices(subject: Subject, query: string): Choice[] {
  const found = useIssueChoices(query, ({ key }) => subject.edit(() => ({ parent: key })));
  const remove = { id: "none", label: t("No parent"), icon: <X />, run: () => subject.edit(() => ({ parent: null })) };
  return subject.useFields().some((own) => own.parent) ? [...found, remove] : found;
}

export type Property = keyof ReturnType<typeof choosersFor>;

export function choosersFor(subject: Subject) {
  const chooser = (label: string, useChoices: (subject: Subject, query: string) => Choice[]): ChooserProps => ({
    label,
    useChoices: useChoices.bind(null, subject),
  });
  return {
    status: chooser(t("Change status"), function useStatusChoices() {
      return useValueChoices(subject, "status");
    }),
    priority: chooser(t("Set priority"), function usePriorityChoices() {
      return useValueChoices(subject, "priority");
    }),
    assign: chooser(t("Assign or delegate"), useAssignChoices),
    delegate: chooser(t("Delegate to an agent"), function useAgentChoices() {
      return useAssignChoices(subject).filter((choice) => choice.group === t("Agents") || choice.group === t("Squads"));
    }),
    labels: chooser(t("Change labels"), useLabelChoices),
    project: chooser(t("Move to project"), function useProjectChoices() {
      return useValueChoices(subject, "project");
    }),
    due: chooser(t("Set due date, or type YYYY-MM-DD"), dueChoices),
    repos: chooser(t("Choose repositories"), useRepoChoices),
    base: chooser(t("Type the base branch"), baseChoices),
    parent: chooser(t("Set parent issue"), useParentChoices),
  };
}
