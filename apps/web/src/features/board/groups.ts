import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { api } from "~/api/client";
import type { Issue, Priority } from "~/api/resources";

import { type FacetValue, facets, useFacetValues } from "~/features/issues/facets";
import { issues, progress } from "~/features/issues/replica";
import { comparator, type Filters, matcher, type Order, type View } from "./view";

type Listing = Filters & { order: Order };

export interface Group extends FacetValue {
  issues: Issue[];
  count: number;
  /** Absent once the whole group is here. */
  more?: { listing: Listing; cursor?: string };
}

/** The server names any value from the address that is not a priority. */
const toQuery = <Given extends Filters>(given: Given) => given as Given & { priority?: Priority[] };

const FIRST_PAGE = 30;
const LATER_PAGES = 100;

/** Reads the group's next page. Mount it where the group's rows run out. */
export function useNextPage({ listing, cursor }: NonNullable<Group["more"]>) {
  return useQuery({
    queryKey: ["issue-page", listing, cursor],
    gcTime: 0,
    queryFn: async () => {
      const query = { ...toQuery(listing), cursor, limit: cursor ? LATER_PAGES : FIRST_PAGE };
      const { items, next_cursor } = await issues.load(api.get("/issues", { query }));
      progress.set({ ...progress.get(), [JSON.stringify(listing)]: { cursor: next_cursor, last: items.at(-1) } });
      return null;
    },
  });
}

/** Sorts the issues that this tab knows into the view's groups, as far as each group has been read. */
export function useGroups({ group, order, filters }: View) {
  const version = issues.useVersion();
  const read = progress.useValue();
  const values = useFacetValues()[group];
  const counts = useQuery({
    queryKey: ["issue-counts", group, filters],
    queryFn: () => api.get("/issue-counts", { query: { ...toQuery(filters), group_by: group } }),
    placeholderData: keepPreviousData,
    meta: { refreshOn: ["issue"] },
  });
  const totals = counts.isPlaceholderData ? undefined : counts.data;

  return useMemo(() => {
    const compare = comparator(order);
    const known = Map.groupBy(
      issues.all().filter(matcher(filters)).sort(compare),
      (issue) => facets[group].valuesOf(issue)[0],
    );
    const wanted = values.filter((value) => filters[group]?.includes(value.id) ?? true);
    return wanted.map((value): Group => {
      const listing = { ...filters, [group]: [value.id], order };
      const { cursor, last } = read[JSON.stringify(listing)] ?? {};
      const all = known.get(value.id) ?? [];
      if (cursor === null || (totals && !totals[value.id])) return { ...value, issues: all, count: all.length };
      const unbroken = last ? all.filter((issue) => compare(issue, last) <= 0) : all;
      return {
        ...value,
        issues: unbroken,
        count: Math.max(all.length, totals?.[value.id] ?? 0),
        more: { listing, cursor },
      };
    });
  }, [version, read, values, totals, group, order, filters]);
}
