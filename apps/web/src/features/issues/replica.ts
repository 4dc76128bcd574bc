import { useQuery } from "@tanstack/react-query";
import { api } from "~/api/client";
import { onEvent } from "~/api/feed";
import { refresh } from "~/api/queries";
import { createReplica } from "~/api/replica";
import type { Issue, Resource } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { createStore } from "~/app/store";
import { toastError } from "~/ui/toasts";

export const issues = createReplica<Issue>(
  (issue) => issue.key,
  (issue, known) => Date.parse(issue.updated_at) < Date.parse(known.updated_at),
);

/** How far each listing of issues has been read. What was read stays true, since the feed brings every change. */
export const progress = createStore<Record<string, { cursor: string | null; last?: Issue }>>({});

function forgetIssues() {
  issues.forget();
  progress.set({});
  for (const name of ["issue", "issue-page", "issue-counts", "sub-issues"]) refresh(name);
}

onEvent(({ type, issue, data }) => {
  if (issue) issues.hear(issue.key, issue);
  else if (type === "issue.deleted") issues.hear(String(data.key), null);
  // These change many issues at once, with no event for each.
  else if (/^(label|project|status)\.(updated|deleted)$|^import\.finished$/.test(type)) forgetIssues();
});

/** Shows what this tab already knows of the issue, and loads it otherwise. */
export function useIssue(key: string) {
  const issue = issues.useRow(key);
  const { error, refetch } = useQuery({
    queryKey: ["issue", key],
    queryFn: () => issues.load(api.get("/issues/{key}", { key })),
    enabled: !issue,
    staleTime: 0,
  });
  return { issue, error, refetch };
}

export type Change = Partial<Issue>;

export function toPatch(change: Change): Resource["IssuePatch"] {
  const { title, body, status, priority, repos, base_branch, labels, project, parent, due_date, position, blocked_by } =
    change;
  const references = { labels: labels?.map((label) => label.id), project: project ? project.id : project };
  return { title, body, status, priority, repos, base_branch, parent, due_date, position, blocked_by, ...references };
}

async function save(issue: Issue, change: Change) {
  const { key } = issue;
  const body = toPatch(change);
  let saved = issue;
  if (Object.values(body).some((value) => value !== undefined)) saved = await api.patch("/issues/{key}", { key, body });
  if (change.assignee !== undefined)
    saved = await api.post("/issues/{key}/assign", { key, body: { to: change.assignee?.id ?? null } });
  if (change.delegate !== undefined) {
    // The picker has already said so if the agent is offline.
    const body = change.delegate
      ? { to: change.delegate.id, when_online: true }
      : { to: null, role: "delegate" as const };
    saved = await api.post("/issues/{key}/assign", { key, body });
  }
  return saved;
}

/** What the server will also do, so that the first drawing is already right. */
function withConsequences(issue: Issue, change: Change): Change {
  if (change.assignee === null) return { ...change, delegate: null };
  return change.delegate ? { assignee: issue.assignee ?? viewer.member, ...change } : change;
}

const lastSave = new Map<string, Promise<unknown>>();

/** Shows the change at once, and throws if it was refused. The edits of one issue reach the server in order. */
export function saveIssue(issue: Issue, change: Change) {
  const send = () => save(issue, change);
  const saving = (lastSave.get(issue.key) ?? Promise.resolve()).then(send, send);
  lastSave.set(issue.key, saving);
  return issues.edit([[issue.key, withConsequences(issue, change)]], async () => [await saving]);
}

/** Issues that refuse the change roll back, with one message, and the others keep it. */
export async function editIssues(targets: Issue[], change: (issue: Issue) => Change) {
  const results = await Promise.allSettled(targets.map((issue) => saveIssue(issue, change(issue))));
  const keys = targets.filter((_, index) => results[index]?.status === "rejected").map((issue) => issue.key);
  const refusal = results.find((result) => result.status === "rejected");
  if (refusal)
    toastError(
      refusal.reason,
      t("Not saved: {{keys}}", { keys: keys.slice(0, 8).join(", ") + (keys.length > 8 ? "…" : "") }),
    );
}

export const editIssue = (issue: Issue, change: Change) => editIssues([issue], () => change);
