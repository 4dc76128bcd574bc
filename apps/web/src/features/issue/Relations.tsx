import { useQuery } from "@tanstack/react-query";
import { Ban, ListTree, Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, everyRow } from "~/api/client";
import type { Issue } from "~/api/resources";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { comparator } from "~/features/board/view";
import { showNewIssue } from "~/features/issues/NewIssue";
import { editIssue, issues, useIssue } from "~/features/issues/replica";
import { useIssueChoices } from "~/features/search/results";
import { Avatar } from "~/ui/Avatar";
import { Button, IconButton } from "~/ui/Button";
import { StatusIcon } from "~/ui/icons";
import type { Anchor } from "~/ui/Menu";
import { showPicker } from "~/ui/Picker";

function Related({ issueKey, onRemove }: { issueKey: string; onRemove: (issue: Issue) => void }) {
  const { issue } = useIssue(issueKey);
  return (
    <li className="group flex h-9 items-center pr-1 hover:bg-hover">
      <Link href={`/issues/${issueKey}`} className="flex h-full min-w-0 flex-1 items-center gap-2 pr-1 pl-3">
        {issue && <StatusIcon category={issue.category} />}
        <span className="shrink-0 text-muted">{issueKey}</span>
        <span className="flex-1 truncate font-medium">{issue?.title}</span>
        {issue?.delegate && <Avatar actor={issue.delegate} labelled />}
        <Avatar actor={issue?.assignee} labelled />
      </Link>
      <IconButton label={t("Unlink {{key}}", { key: issueKey })} onClick={() => issue && onRemove(issue)}>
        <X className="size-3.5" />
      </IconButton>
    </li>
  );
}

function Group({ title, keys, onRemove }: { title: ReactNode; keys: string[]; onRemove: (issue: Issue) => void }) {
  return (
    keys.length > 0 && (
      <section>
        <h2 className="mb-1.5 text-xs font-medium text-muted">{title}</h2>
        <ul className="card divide-y overflow-clip">
          {keys.map((key) => (
            <Related key={key} issueKey={key} onRemove={onRemove} />
          ))}
        </ul>
      </section>
    )
  );
}

/** The parent, sub-issues and blockers. */
export function Relations({ issue }: { issue: Issue }) {
  const { key, parent, blocked_by } = issue;
  useQuery({
    queryKey: ["sub-issues", key],
    queryFn: () => issues.load(everyRow((page) => api.get("/issues", { query: { ...page, parent: [key] } }))),
    enabled: issue.sub_issues.total > 0,
  });
  issues.useVersion();
  const children = issues
    .all()
    .filter((other) => other.parent === key)
    .sort(comparator("created"))
    .reverse();
  const done = children.filter(({ category }) => category === "done" || category === "cancelled").length;

  const addSubIssue = () => showNewIssue({ parent: key, project: issue.project });
  function addBlocker(anchor?: Anchor) {
    function useChoices(query: string) {
      const found = useIssueChoices(query, (blocker) => editIssue(issue, { blocked_by: [...blocked_by, blocker.key] }));
      return found.filter(({ id }) => id !== key && !blocked_by.includes(id));
    }
    showPicker({ label: t("Mark as blocked by"), useChoices }, { anchor });
  }
  useCommands([
    { group: t("Issue"), label: t("Add sub-issue"), icon: <ListTree />, keys: ["shift+c"], run: addSubIssue },
    { group: t("Issue"), label: t("Add blocker"), icon: <Ban />, keys: ["m b"], run: () => addBlocker() },
  ]);

  return (
    <div className="flex flex-col gap-4">
      <Group
        title={t("Parent issue")}
        keys={parent ? [parent] : []}
        onRemove={() => editIssue(issue, { parent: null })}
      />
      <Group
        title={`${t("Sub-issues")} ${done}/${children.length}`}
        keys={children.map((child) => child.key)}
        onRemove={(child) => editIssue(child, { parent: null })}
      />
      <Group
        title={t("Blocked by")}
        keys={blocked_by}
        onRemove={(blocker) => editIssue(issue, { blocked_by: blocked_by.filter((other) => other !== blocker.key) })}
      />
      <div className="-my-2 -ml-2.5 flex">
        <Button variant="ghost" onClick={addSubIssue}>
          <Plus />
          {t("Add sub-issue")}
        </Button>
        <Button variant="ghost" onClick={(event) => addBlocker(event.currentTarget)}>
          <Plus />
          {t("Add blocker")}
        </Button>
      </div>
    </div>
  );
}
