import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api } from "~/api/client";
import type { Issue } from "~/api/resources";
import { t } from "~/app/i18n";
import { comparator } from "~/features/board/view";
import { issues } from "~/features/issues/replica";
import { StatusIcon } from "~/ui/icons";
import type { Choice } from "~/ui/Picker";

const TYPING_PAUSE_MS = 80;

export function useSearchResults(text: string) {
  return useQuery({
    queryKey: ["search", text],
    enabled: text !== "",
    staleTime: 0,
    placeholderData: keepPreviousData,
    queryFn: async ({ signal }) => {
      // The next key aborts this query, and a request with an aborted signal is never sent.
      await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
      return (await api.get("/search", { query: { q: text, limit: 50 }, signal })).items;
    },
  });
}

const MOST_CHOICES = 12;

/** The issues that this tab knows match at once, and the server's results join them. */
export function useIssueChoices(query: string, choose: (issue: Issue) => void): Choice[] {
  const { data, isPlaceholderData } = useSearchResults(query);
  useQuery({
    queryKey: ["recent-issues"],
    queryFn: () => issues.load(api.get("/issues", { query: { order: "updated", limit: MOST_CHOICES } })),
  });
  issues.useVersion();
  const wanted = query.toLowerCase();
  const isKey = (issue: Issue) => Number(issue.key.toLowerCase() === wanted);
  const known = issues
    .all()
    .filter((issue) => `${issue.key} ${issue.title}`.toLowerCase().includes(wanted))
    .sort(comparator("updated"))
    .sort((a, b) => isKey(b) - isKey(a));
  const found = isPlaceholderData ? [] : (data ?? []).map((result) => result.issue);
  const distinct = new Map([...known.slice(0, MOST_CHOICES), ...found].map((issue) => [issue.key, issue]));
  return [...distinct.values()].slice(0, MOST_CHOICES).map((issue) => ({
    id: issue.key,
    label: issue.title,
    hint: issue.key,
    icon: <StatusIcon category={issue.category} />,
    group: t("Issues"),
    unfiltered: true,
    run: () => choose(issue),
  }));
}
