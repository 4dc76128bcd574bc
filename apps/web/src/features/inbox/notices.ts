import { type InfiniteData, useInfiniteQuery } from "@tanstack/react-query";
import { api } from "~/api/client";
import { optimistic } from "~/api/queries";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";

export type Notice = Resource["Notice"];

export function useNotices(archived: boolean) {
  const query = useInfiniteQuery({
    queryKey: ["inbox", archived],
    queryFn: ({ pageParam }) => api.get("/inbox", { query: { archived, cursor: pageParam } }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next_cursor,
    meta: { refreshOn: ["inbox"] },
  });
  const notices = query.data?.pages.flatMap((page) => page.items).filter((notice) => notice.archived === archived);
  return { query, notices };
}

function change(ids: string[], fields: Resource["NoticePatch"], request: () => Promise<unknown>) {
  const changed = (notice: Notice) => (ids.includes(notice.id) ? { ...notice, ...fields } : notice);
  return optimistic<InfiniteData<{ items: Notice[] }>>(
    ["inbox"],
    (data) => ({ ...data, pages: data.pages.map((page) => ({ ...page, items: page.items.map(changed) })) }),
    request,
  );
}

export const mark = (id: string, body: Resource["NoticePatch"]) =>
  change([id], body, () => api.patch("/inbox/{id}", { id, body }));

/** Up to the newest notice that was shown, so that none is dealt with unseen. */
export function markAll(shown: Notice[], how: "read" | "archive") {
  const ids = shown.map((notice) => notice.id);
  if (ids.length)
    change(ids, how === "read" ? { read: true } : { archived: true }, () =>
      api.post(`/inbox/${how}`, { body: { up_to: ids[0] } }),
    );
}

export function summaryOf({ type, summary, actor: { name } }: Notice) {
  const summaries: Partial<Record<Notice["type"], string>> = {
    assigned: t("{{name}} assigned this to you", { name }),
    mentioned: t("{{name}} mentioned you", { name }),
    comment: t("{{name}} commented", { name }),
    status: t("{{name}} changed the status", { name }),
    question: t("{{name}} has a question", { name }),
    approval: t("Waiting for your approval"),
    task_completed: t("The agent finished"),
    task_parked: t("The agent paused until you answer"),
    task_failed: t("The task failed"),
    task_cancelled: t("The task was stopped"),
  };
  return summaries[type] ?? summary;
}
