import { Columns3, ListFilter, Rows3, SlidersHorizontal, X } from "lucide-react";
import type { ReactNode } from "react";
import { useSearch } from "wouter";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { FACETS, type Facet, facets, useFacetValues } from "~/features/issues/facets";
import { Button, IconButton } from "~/ui/Button";
import { SelectField } from "~/ui/forms";
import { type Anchor, Popover } from "~/ui/Menu";
import { type Choice, showPicker } from "~/ui/Picker";
import { GROUPINGS, type Grouping, type Order, orderNames, parseView, type View } from "./view";

interface ToolbarProps {
  view: View;
  saved: string;
  onChange: (changes: Partial<View>) => void;
  /** Facets that the page itself fixes. */
  fixed: Facet[];
  children: ReactNode;
}

export function Toolbar({ view, saved, onChange, fixed, children }: ToolbarProps) {
  const values = useFacetValues();
  const free = FACETS.filter((facet) => !fixed.includes(facet));

  function useFilterChoices(among: Facet[], keepOpen: boolean): Choice[] {
    const { filters } = parseView(useSearch() || saved);
    return among.flatMap((facet) =>
      values[facet].map((value) => {
        const chosen = filters[facet] ?? [];
        const checked = chosen.includes(value.id);
        const next = checked ? chosen.filter((id) => id !== value.id) : [...chosen, value.id];
        const run = () => onChange({ filters: { ...filters, [facet]: next } });
        return { ...value, id: `${facet}:${value.id}`, group: facets[facet].label(), checked, keepOpen, run };
      }),
    );
  }

  const pickValues = (facet: Facet, anchor?: Anchor) =>
    showPicker({ label: facets[facet].label(), useChoices: useFilterChoices.bind(null, [facet], true) }, { anchor });

  function pickFacet(anchor?: Anchor) {
    const kinds = free.map((facet) => {
      const { label, icon: Icon } = facets[facet];
      return { id: facet, label: label(), icon: <Icon />, run: () => pickValues(facet, anchor) };
    });
    function useChoices(query: string) {
      return [...kinds, ...useFilterChoices(query ? free : [], false)];
    }
    showPicker({ label: t("Filter"), useChoices }, { anchor });
  }

  const group = t("Board and list");
  const other = view.layout === "board" ? "list" : "board";
  useCommands([
    { group, label: t("Filter"), icon: <ListFilter />, keys: ["f"], run: () => pickFacet() },
    { group, label: t("Clear filters"), icon: <X />, keys: ["shift+f"], run: () => onChange({ filters: {} }) },
    {
      group,
      label: t("Switch between board and list"),
      icon: <Columns3 />,
      keys: ["mod+b"],
      run: () => onChange({ layout: other }),
    },
  ]);

  return (
    <div className="flex min-h-10 shrink-0 flex-wrap items-center gap-1.5 border-b px-2.5 py-1">
      <Button variant="ghost" onClick={(event) => pickFacet(event.currentTarget)}>
        <ListFilter />
        {t("Filter")}
      </Button>
      {free.map((facet) => {
        const chosen = view.filters[facet]?.map((id) => values[facet].find((value) => value.id === id));
        return (
          chosen && (
            <span key={facet} className="card flex items-center rounded-md text-xs">
              <button
                type="button"
                onClick={(event) => pickValues(facet, event.currentTarget)}
                className="flex h-6.5 items-center gap-1.5 pr-1 pl-2"
              >
                <span className="text-muted">{facets[facet].label()}</span>
                {chosen.length === 1 && chosen[0]?.icon}
                <span className="max-w-48 truncate">{chosen.map((value) => value?.label ?? "?").join(", ")}</span>
              </button>
              <IconButton
                label={t("Remove the filter {{name}}", { name: facets[facet].label() })}
                className="size-6.5!"
                onClick={() => onChange({ filters: { ...view.filters, [facet]: [] } })}
              >
                <X className="size-3" />
              </IconButton>
            </span>
          )
        );
      })}
      <div className="ml-auto flex items-center gap-1">
        {children}
        <IconButton
          label={t("Board")}
          keys="mod+b"
          aria-pressed={view.layout === "board"}
          onClick={() => onChange({ layout: "board" })}
        >
          <Columns3 />
        </IconButton>
        <IconButton
          label={t("List")}
          keys="mod+b"
          aria-pressed={view.layout === "list"}
          onClick={() => onChange({ layout: "list" })}
        >
          <Rows3 />
        </IconButton>
        <Popover
          label={t("Display")}
          align="end"
          trigger={
            <Button>
              <SlidersHorizontal />
              {t("Display")}
            </Button>
          }
        >
          {() => (
            <div className="grid grid-cols-2 gap-3 p-3">
              <SelectField
                label={t("Group by")}
                options={Object.fromEntries(GROUPINGS.map((facet) => [facet, facets[facet].label()]))}
                value={view.group}
                onChange={(event) => onChange({ group: event.target.value as Grouping })}
              />
              <SelectField
                label={t("Sort by")}
                options={orderNames()}
                value={view.order}
                onChange={(event) => onChange({ order: event.target.value as Order })}
              />
            </div>
          )}
        </Popover>
      </div>
    </div>
  );
}
