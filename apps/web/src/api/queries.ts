import { QueryClient } from "@tanstack/react-query";
import { toastError } from "~/ui/toasts";
import { ApiError } from "./client";
import { onEvent } from "./feed";

declare module "@tanstack/react-query" {
  interface Register {
    queryMeta: {
      /** Event types, or their first part such as `agent`, after which the query loads again. */
      refreshOn?: string[];
      /** Only events of this issue count. */
      issue?: string;
    };
  }
}

const isRefusal = (error: Error) => error instanceof ApiError && error.status >= 400 && error.status < 500;

export const queries = new QueryClient({
  defaultOptions: {
    // The server may be on this very machine, whatever the browser thinks of its network.
    queries: { networkMode: "always", staleTime: 30_000, retry: (tries, error) => tries < 2 && !isRefusal(error) },
    mutations: { networkMode: "always", onError: (error) => toastError(error) },
  },
});

const TICK_MS = 25;
const LEAST_GAP_MS = 400;
const stale = new Set<string>();

/** One request at a time for each query, with a gap between, so that a storm of events cannot flood the server. */
function refreshStale() {
  for (const hash of stale) {
    const query = queries.getQueryCache().get(hash);
    if (query && (query.state.fetchStatus === "fetching" || Date.now() - query.state.dataUpdatedAt < LEAST_GAP_MS))
      continue;
    stale.delete(hash);
    if (query) queries.invalidateQueries({ queryKey: query.queryKey, exact: true });
  }
  if (stale.size) setTimeout(refreshStale, TICK_MS);
}

onEvent((event) => {
  const idle = !stale.size;
  for (const { meta, queryHash } of queries.getQueryCache().getAll()) {
    const concerned = meta?.refreshOn?.some((type) => `${event.type}.`.startsWith(`${type}.`));
    if (concerned && (!meta?.issue || meta.issue === event.issue_key)) stale.add(queryHash);
  }
  if (idle && stale.size) setTimeout(refreshStale, TICK_MS);
});

export const refresh = (...queryKey: unknown[]) => queries.invalidateQueries({ queryKey });

/** Shows a change to a query's data at once, and takes it back with a message if the server refuses. */
export async function optimistic<T>(queryKey: unknown[], change: (data: T) => T, request: () => Promise<unknown>) {
  queries.cancelQueries({ queryKey }, { revert: false });
  const before = queries.getQueriesData<T>({ queryKey });
  queries.setQueriesData<T>({ queryKey }, (data) => (data === undefined ? data : change(data)));
  try {
    await request();
  } catch (error) {
    for (const [key, data] of before) queries.setQueryData(key, data);
    toastError(error);
  }
  await refresh(...queryKey);
}
