import { useMemo } from "react";
import { useSearchParams } from "wouter";
import type { Issue } from "~/api/resources";
import { t } from "~/app/i18n";
import { FACETS, type Facet, facets, PRIORITIES } from "~/features/issues/facets";

export type Filters = Partial<Record<Facet, string[]>>;
export type Grouping = Exclude<Facet, "label">;
export type Order = keyof typeof comparators;

export interface View {
  layout: "board" | "list";
  group: Grouping;
  order: Order;
  filters: Filters;
}

const numberOf = (issue: Issue) => Number(issue.key.slice(issue.key.lastIndexOf("-") + 1));
const compareText = (a: string, b: string) => Number(a > b) - Number(a < b);

const comparators = {
  manual: (a, b) => a.position - b.position,
  priority: (a, b) => PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority),
  updated: (a, b) => compareText(b.updated_at, a.updated_at),
  created: () => 0,
  due: (a, b) => compareText(a.due_date ?? "9", b.due_date ?? "9"),
} satisfies Record<string, (a: Issue, b: Issue) => number>;

/** The server's order, so that an edit or an event finds its place without asking. */
export const comparator = (order: Order) => (a: Issue, b: Issue) =>
  comparators[order](a, b) || numberOf(b) - numberOf(a);

export const orderNames = (): Record<Order, string> => ({
  manual: t("Manual"),
  priority: t("Priority"),
  updated: t("Last updated"),
  created: t("Newest"),
  due: t("Due date"),
});

export const GROUPINGS = FACETS.filter((facet) => facet !== "label");

export function matcher(filters: Filters) {
  const used = FACETS.filter((facet) => filters[facet]?.length);
  return (issue: Issue) =>
    used.every((facet) => facets[facet].valuesOf(issue).some((value) => filters[facet]?.includes(value)));
}

export function parseView(query: string): View {
  const given = new URLSearchParams(query);
  const among = <Value extends string>(name: string, values: readonly Value[]) =>
    values.find((value) => value === given.get(name));
  const phone = matchMedia("(width < 48rem)").matches;
  return {
    layout: among("layout", ["board", "list"]) ?? (phone ? "list" : "board"),
    group: among("group", GROUPINGS) ?? "status",
    order: among("order", Object.keys(comparators) as Order[]) ?? "manual",
    filters: Object.fromEntries(
      FACETS.filter((facet) => given.has(facet)).map((facet) => [facet, given.getAll(facet)]),
    ),
  };
}

export function formatView({ filters, ...display }: View) {
  const pairs = FACETS.flatMap((facet) => filters[facet]?.map((value) => [facet, value]) ?? []);
  return new URLSearchParams([...Object.entries(display), ...pairs]).toString();
}

/** The view lives in the address. With none there, it is `saved`. */
export function useView(saved: string) {
  const [parameters, setParameters] = useSearchParams();
  const query = parameters.toString() || saved;
  const view = useMemo(() => parseView(query), [query]);
  const change = (changes: Partial<View>) =>
    setParameters(formatView({ ...parseView(location.search || saved), ...changes }), { replace: true });
  return [view, change] as const;
}
