import { CircleDot, CircleUserRound, Ellipsis, ListFilter, Plus, SignalHigh, SquareKanban, Tag, X } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { runKeys, useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { FACETS, useFacetValues } from "~/features/issues/facets";
import { showNewIssue } from "~/features/issues/NewIssue";
import type { Change } from "~/features/issues/replica";
import { Button, IconButton } from "~/ui/Button";
import { EmptyState, Page } from "~/ui/Page";
import { Board } from "./Board";
import { moveIssues } from "./dragging";
import { useGroups } from "./groups";
import { List } from "./List";
import { type SavedView, SaveView } from "./SavedViews";
import { selected, useSelection } from "./selection";
import { Toolbar } from "./Toolbar";
import { type Filters, useView } from "./view";

function SelectionBar() {
  const count = selected.useSelect((keys) => keys.size);
  const action = (keys: string, icon: ReactNode, label: string) => (
    <Button variant="ghost" aria-label={label} onClick={() => runKeys(keys)}>
      {icon}
      <span className="max-md:hidden">{label}</span>
    </Button>
  );
  return (
    count > 0 && (
      <div
        role="toolbar"
        aria-label={t("Selected issues")}
        className="floating absolute inset-x-0 bottom-5 z-3 mx-auto flex w-fit items-center gap-0.5 p-1.5 pl-3"
      >
        <span className="text-xs font-medium">{t("{{count}} selected", { count })}</span>
        <IconButton label={t("Clear selection")} keys="escape" onClick={() => runKeys("escape")}>
          <X />
        </IconButton>
        <span className="mx-1 h-4 border-l" />
        {action("s", <CircleDot />, t("Status"))}
        {action("p", <SignalHigh />, t("Priority"))}
        {action("a", <CircleUserRound />, t("Assign"))}
        {action("l", <Tag />, t("Labels"))}
        {action("mod+k", <Ellipsis />, t("More"))}
      </div>
    )
  );
}

interface IssuesScreenProps {
  title: string;
  /** Filters that belong to the page, such as its project. Keep the object stable. */
  scope?: Filters;
  savedView?: SavedView;
  lead?: ReactNode;
  actions?: ReactNode;
}

export function IssuesScreen({ title, scope, savedView, lead, actions }: IssuesScreenProps) {
  const saved = savedView?.query ?? "";
  const [chosen, change] = useView(saved);
  const view = useMemo(() => ({ ...chosen, filters: { ...chosen.filters, ...scope } }), [chosen, scope]);
  const [folded, setFolded] = useState<string[]>([]);
  const all = useGroups(view);
  const asBoard = view.layout === "board";
  const groups = useMemo(
    () =>
      all.map((group) => (!asBoard && folded.includes(group.id) ? { ...group, issues: [], more: undefined } : group)),
    [all, asBoard, folded],
  );
  useSelection(groups, asBoard, (key, group, index) => moveIssues(view, key, group, index));

  const values = useFacetValues();
  const implied = FACETS.map((facet) => values[facet].find(({ id }) => view.filters[facet]?.join() === id)?.change);
  const preset: Change = Object.assign({}, ...implied);
  useCommands([
    {
      group: t("Board and list"),
      label: t("New issue in this view"),
      hidden: true,
      keys: ["c"],
      run: () => showNewIssue(preset),
    },
  ]);

  const empty = values.status.length > 0 && groups.every((group) => !group.count && !group.more);
  const fold = (id: string) =>
    setFolded(folded.includes(id) ? folded.filter((other) => other !== id) : [...folded, id]);
  const newIssue = (variant: "primary" | "ghost") => (
    <Button variant={variant} onClick={() => showNewIssue(preset)}>
      <Plus />
      {t("New issue")}
    </Button>
  );

  return (
    <Page
      title={title}
      lead={lead}
      layout="fill"
      actions={
        <>
          {actions}
          {newIssue("ghost")}
        </>
      }
    >
      <Toolbar view={chosen} saved={saved} onChange={change} fixed={FACETS.filter((facet) => scope?.[facet])}>
        <SaveView view={view} savedView={savedView} filtered={Object.keys(chosen.filters).length > 0} />
      </Toolbar>
      {empty && Object.keys(chosen.filters).length ? (
        <EmptyState icon={ListFilter} title={t("No issue matches")} body={t("Loosen the filters to see more.")}>
          <Button onClick={() => change({ filters: {} })}>{t("Clear filters")}</Button>
        </EmptyState>
      ) : empty ? (
        <EmptyState
          icon={SquareKanban}
          title={t("No issues here yet")}
          body={t("Write one, then assign it to a member or delegate it to an agent.")}
        >
          {newIssue("primary")}
        </EmptyState>
      ) : asBoard ? (
        <Board view={view} groups={groups} preset={preset} />
      ) : (
        <List view={view} groups={groups} preset={preset} folded={folded} onFold={fold} />
      )}
      <SelectionBar />
    </Page>
  );
}
