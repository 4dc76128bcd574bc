import { useQueries, useQuery } from "@tanstack/react-query";
import { api, everyRow } from "~/api/client";
import { queries } from "~/api/queries";
import type { Resource } from "~/api/resources";

export type Proposal = Resource["Proposal"];
export type Branch = Resource["ProposedBranch"];
export type ChangedFile = Resource["ChangedFile"];

const ENDINGS = ["task.completed", "task.failed", "task.cancelled", "task.saved", "session.amended"];
const CHANGES = [...ENDINGS, "task.queued", "task.running", "session.merged", "session.reviewed", "comparison"];

export const useProposals = (key: string) =>
  useQuery({
    queryKey: ["proposals", key],
    queryFn: async () => (await api.get("/issues/{key}/proposals", { key })).items,
    meta: { refreshOn: [...CHANGES, "issue.updated"], issue: key },
  });

export const headsOf = ({ branches }: Proposal) => branches.map(({ head }) => head ?? "");
export const isRival = ({ part }: Proposal) => part === "rival";
export const reviewHref = ({ session }: Proposal) => `/issues/${session.issue}/review?session=${session.id}`;

/** Each delivery writes its files anew, under new ids. */
const filesQuery = ({ session: { id, issue } }: Proposal) => ({
  queryKey: ["diff", id],
  queryFn: () =>
    everyRow(async (query) => {
      const page = await api.get("/sessions/{id}/diff", { id, query });
      // Reading can start with the first page.
      if (!queries.getQueryData(["diff", id])) queries.setQueryData(["diff", id], page.items);
      return page;
    }),
  meta: { refreshOn: ENDINGS, issue: issue ?? undefined },
});

export const useFiles = (proposal: Proposal) => useQuery(filesQuery(proposal));
export const useFilesOfEach = (proposals: Proposal[]) => useQueries({ queries: proposals.map(filesQuery) });

const BLOCK = 25;

/** Patches load as they come into view, a block of files at a time. */
export function usePatch(id: string, files: ChangedFile[], index: number) {
  const start = index - (index % BLOCK);
  const block = files.slice(start, start + BLOCK);
  return useQuery({
    queryKey: ["patches", id, block[0]?.id],
    staleTime: Number.POSITIVE_INFINITY,
    async queryFn({ signal }) {
      const found: ChangedFile[] = [];
      let cursor = files[start - 1]?.id.toString();
      do {
        const query = { cursor, limit: block.length - found.length, patches: true };
        const { items, next_cursor } = await api.get("/sessions/{id}/diff", { id, query, signal });
        found.push(...items);
        cursor = next_cursor ?? undefined;
      } while (cursor && found.length < block.length);
      return found;
    },
    select: (found) => found.find((file) => file.id === files[index]?.id)?.patch ?? "",
  });
}

export const useChecks = ({ session: { id, issue } }: Proposal) =>
  useQuery({
    queryKey: ["checks", id],
    queryFn: () => everyRow((query) => api.get("/sessions/{id}/checks", { id, query })),
    meta: { refreshOn: ENDINGS, issue: issue ?? undefined },
  });

export const useLeftOut = ({ session: { id, issue }, left_out }: Proposal) =>
  useQuery({
    queryKey: ["left-out", id],
    enabled: left_out > 0,
    queryFn: () => everyRow((query) => api.get("/sessions/{id}/left-out", { id, query })),
    meta: { refreshOn: ENDINGS, issue: issue ?? undefined },
  });

export const useReviews = ({ session: { id, issue } }: Proposal) =>
  useQuery({
    queryKey: ["reviews", id],
    queryFn: () => everyRow((query) => api.get("/sessions/{id}/reviews", { id, query })),
    meta: { refreshOn: ["session.reviewed"], issue: issue ?? undefined },
  });
