import clsx from "clsx";
import { Ban, Box, Calendar, ListTree } from "lucide-react";
import { type MouseEvent, memo, type ReactNode, useRef } from "react";
import { Link } from "wouter";
import type { Issue } from "~/api/resources";
import { t } from "~/app/i18n";
import { dayFromNow, type Property } from "~/features/issues/choosers";
import { issueCommands, pickProperty } from "~/features/issues/commands";
import { priorityName, statusName } from "~/features/issues/facets";
import { CardDelegate, RowDelegate } from "~/features/sessions/Doing";
import { Avatar } from "~/ui/Avatar";
import { Chip, Dot } from "~/ui/Badge";
import { formatDay } from "~/ui/formats";
import { PriorityIcon, StatusIcon } from "~/ui/icons";
import { commandChoices, showPicker } from "~/ui/Picker";
import { useDraggable } from "./dragging";
import { cursor, selected, selectThrough, toggle, useSummons } from "./selection";

/** The behaviour that a card and a row share: pointing, selecting, dragging and the context menu. */
function useTile({ key, title }: Issue) {
  const ref = useRef<HTMLDivElement>(null);
  const link = useRef<HTMLAnchorElement>(null);
  const isSelected = selected.useSelect((keys) => keys.has(key));
  const isCursor = cursor.useSelect((current) => current === key);
  useDraggable(ref, key);
  useSummons(key, link);

  function onContextMenu(event: MouseEvent) {
    event.preventDefault();
    const point = new DOMRect(event.clientX, event.clientY);
    const anchor = { getBoundingClientRect: () => point };
    const choices = commandChoices(issueCommands(() => (isSelected ? [...selected.get()] : [key]), anchor));
    showPicker({ label: t("Actions"), useChoices: () => choices }, { anchor });
  }

  function onClickCapture(event: MouseEvent) {
    if (!event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    selectThrough(key);
  }

  const point = () => cursor.get() !== key && cursor.set(key);
  return {
    isSelected,
    props: {
      ref,
      "data-issue": key,
      "data-cursor": isCursor || undefined,
      "data-selected": isSelected || undefined,
      onPointerMove: point,
      onFocus: point,
      onContextMenu,
      onClickCapture,
    },
    title: (className: string) => (
      <Link
        ref={link}
        href={`/issues/${key}`}
        draggable={false}
        className={clsx("font-medium outline-none after:absolute after:inset-0", className)}
      >
        {title}
      </Link>
    ),
  };
}

const tileClass =
  "group relative select-none has-[a:focus-visible]:outline-2 -outline-offset-1 outline-accent data-dragging:opacity-40 before:absolute before:inset-x-0 before:h-0.5 before:rounded-full data-edge:before:bg-accent-fill";

/** Out of the tab order: each has a shortcut, and a tab stop on every icon would bury the next issue. */
function Quick({
  issue,
  property,
  label,
  children,
}: {
  issue: Issue;
  property: Property;
  label: string;
  children: ReactNode;
}) {
  return (
    <button
      type="button"
      tabIndex={-1}
      aria-label={label}
      title={label}
      onClick={(event) => pickProperty([issue.key], property, event.currentTarget)}
      className="relative z-1 -m-1 flex shrink-0 rounded-md p-1 hover:bg-pressed"
    >
      {children}
    </button>
  );
}

const Status = ({ issue }: { issue: Issue }) => (
  <Quick issue={issue} property="status" label={`${t("Status")}: ${statusName(issue.status)}`}>
    <StatusIcon category={issue.category} />
  </Quick>
);

const Priority = ({ issue }: { issue: Issue }) => (
  <Quick issue={issue} property="priority" label={`${t("Priority")}: ${priorityName(issue.priority)}`}>
    <PriorityIcon priority={issue.priority} />
  </Quick>
);

const Assignee = ({ issue }: { issue: Issue }) => (
  <Quick
    issue={issue}
    property="assign"
    label={issue.assignee ? `${t("Assignee")}: ${issue.assignee.name}` : t("No assignee")}
  >
    <Avatar actor={issue.assignee} />
  </Quick>
);

const MOST_LABELS = 3;

function Chips({ issue }: { issue: Issue }) {
  const { labels, project, due_date, sub_issues, blocked_by } = issue;
  const open = issue.category !== "done" && issue.category !== "cancelled";
  return (
    <>
      {open && blocked_by.length > 0 && (
        <Chip>
          <Ban className="text-bad" />
          {t("Blocked by {{keys}}", { keys: blocked_by[0] + (blocked_by.length > 1 ? "…" : "") })}
        </Chip>
      )}
      {sub_issues.total > 0 && (
        <Chip>
          <ListTree />
          {sub_issues.done}/{sub_issues.total}
        </Chip>
      )}
      {open && due_date && (
        <Chip>
          <Calendar className={clsx(due_date <= dayFromNow(0) && "text-bad")} />
          {formatDay(due_date)}
        </Chip>
      )}
      {labels.slice(0, MOST_LABELS).map((label) => (
        <Chip key={label.id}>
          <Dot color={label.color} />
          <span className="max-w-28 truncate">{label.name}</span>
        </Chip>
      ))}
      {labels.length > MOST_LABELS && <Chip>+{labels.length - MOST_LABELS}</Chip>}
      {project && (
        <Chip>
          <Box className="text-muted" />
          <span className="max-w-28 truncate">{project.name}</span>
        </Chip>
      )}
    </>
  );
}

export const Card = memo(function Card({ issue }: { issue: Issue }) {
  const tile = useTile(issue);
  return (
    <div
      {...tile.props}
      className={clsx(
        tileClass,
        "card flex scroll-m-3 flex-col gap-1.5 px-3 py-2.5 data-cursor:border-edge data-selected:border-accent data-selected:bg-accent-wash data-[edge=bottom]:before:-bottom-[5px] data-[edge=top]:before:-top-[5px]",
      )}
    >
      <div className="flex items-center justify-between text-xs text-muted">
        <span className="truncate">
          {issue.key}
          {issue.parent && ` ‹ ${issue.parent}`}
        </span>
        <Assignee issue={issue} />
      </div>
      <div className="flex items-start gap-2 [&>button]:-mt-0.5">
        <Status issue={issue} />
        {tile.title("line-clamp-2 wrap-anywhere")}
      </div>
      <div className="flex flex-wrap items-center gap-1 [&>button]:mr-0">
        <Priority issue={issue} />
        <Chips issue={issue} />
      </div>
      {issue.delegate && <CardDelegate issue={issue.key} delegate={issue.delegate} />}
    </div>
  );
});

export const Row = memo(function Row({ issue }: { issue: Issue }) {
  const tile = useTile(issue);
  return (
    <div
      {...tile.props}
      className={clsx(
        tileClass,
        "flex h-10 scroll-mt-9 items-center gap-2.5 pr-4 pl-4 data-cursor:bg-hover data-selected:bg-accent-wash data-[edge=bottom]:before:-bottom-px data-[edge=top]:before:-top-px md:pl-2.5",
      )}
    >
      <input
        type="checkbox"
        tabIndex={-1}
        aria-label={t("Select {{key}}", { key: issue.key })}
        checked={tile.isSelected}
        onChange={() => toggle(issue.key)}
        className="relative z-1 size-3.5 shrink-0 opacity-0 group-hover:opacity-100 checked:opacity-100 max-md:hidden"
      />
      <Priority issue={issue} />
      <span className="min-w-15 shrink-0 text-muted max-md:hidden">{issue.key}</span>
      <Status issue={issue} />
      {tile.title("truncate")}
      <span className="flex-1" />

      <span className="flex shrink-0 gap-1 max-xl:hidden">
        <Chips issue={issue} />
      </span>
      {issue.delegate && <RowDelegate issue={issue.key} delegate={issue.delegate} />}
      <Assignee issue={issue} />
      <span className="min-w-12 shrink-0 text-right text-xs text-muted max-md:hidden">
        {formatDay(issue.created_at)}
      </span>
    </div>
  );
});
