import { useQuery } from "@tanstack/react-query";
import { api, everyRow } from "~/api/client";
import { onEvent } from "~/api/feed";
import { queries } from "~/api/queries";
import { createReplica } from "~/api/replica";
import type { Comment } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { createStore } from "~/app/store";

export const comments = createReplica<Comment>(
  (comment) => comment.id,
  () => false,
);

onEvent(({ type, comment, subject_id, issue_key }) => {
  // Only for issues that this tab has opened: the others' comments would pile up unread.
  if (!type.startsWith("comment.") || !subject_id || !queries.getQueryState(["comments", issue_key])) return;
  comments.hear(subject_id, comment);
});

/** Comments that are shown while they are on their way to the server. */
const unsent = createStore<Comment[]>([]);
let written = 0;

export const isUnsent = (comment: Comment) => comment.id.startsWith("unsent-");

export async function postComment(key: string, body: string, parent_id: string | null = null) {
  const blank = {
    acting_for: null,
    prompts: [],
    refusals: [],
    reactions: [],
    task_id: null,
    edited_at: null,
    deleted: false,
  };
  const draft = {
    ...blank,
    id: `unsent-${++written}`,
    issue: key,
    parent_id,
    author: viewer.member,
    body,
    created_at: new Date().toISOString(),
  };
  unsent.set([...unsent.get(), draft]);
  try {
    await comments.load(api.post("/issues/{key}/comments", { key, body: { body, parent_id } }));
  } finally {
    unsent.set(unsent.get().filter((other) => other !== draft));
  }
}

export function useComments(key: string) {
  const { error, refetch } = useQuery({
    queryKey: ["comments", key],
    queryFn: () =>
      comments.load(everyRow((query) => api.get("/issues/{key}/comments", { key, query }))).then(() => null),
    // What became of a comment's prompts changes when a task ends.
    meta: { refreshOn: ["task"], issue: key },
    gcTime: Number.POSITIVE_INFINITY,
  });
  comments.useVersion();
  const saved = comments.all().filter((comment) => comment.issue === key);
  const last = saved.at(-1);
  const onTheirWay = unsent.useValue().filter(({ issue, body }) => issue === key && body !== last?.body);
  return {
    rows: [...saved.sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at)), ...onTheirWay],
    error,
    refetch,
  };
}
