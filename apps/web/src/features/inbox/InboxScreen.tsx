import clsx from "clsx";
import { Archive, ArchiveRestore, CheckCheck, Inbox, Mail, MailOpen } from "lucide-react";
import { useEffect } from "react";
import { Link, useLocation, useParams, useSearchParams } from "wouter";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { IssueView } from "~/features/issue/IssueScreen";
import { Avatar } from "~/ui/Avatar";
import { Button, buttonClass, IconButton } from "~/ui/Button";
import { Time } from "~/ui/formats";
import { Segments } from "~/ui/forms";
import { Markdown } from "~/ui/Markdown";
import { Menu } from "~/ui/Menu";
import { EmptyState, Failed, Loading, Page, Scroller } from "~/ui/Page";
import { BackToList, Split, SplitItem } from "~/ui/Split";
import { toast } from "~/ui/toasts";
import { mark, markAll, type Notice, summaryOf, useNotices } from "./notices";

function OpenNotice({ notice, next }: { notice: Notice; next: Notice | undefined }) {
  const [, navigate] = useLocation();
  const { id, read, archived, issue } = notice;
  // Only opening marks it, so that it can be made unread again.
  useEffect(() => {
    if (!read) mark(id, { read: true });
  }, [id]);

  function toggleArchived() {
    navigate(`/inbox${next ? `/${next.id}` : ""}${location.search}`, { replace: true });
    mark(id, { archived: !archived });
    if (!archived) toast(t("Notice archived"), { label: t("Undo"), run: () => mark(id, { archived: false }) });
  }

  const group = t("Inbox");
  const commands = [
    {
      group,
      label: read ? t("Mark as unread") : t("Mark as read"),
      icon: read ? <Mail /> : <MailOpen />,
      keys: ["u"],
      run: () => mark(id, { read: !read }),
    },
    {
      group,
      label: archived ? t("Move back to the inbox") : t("Archive"),
      icon: archived ? <ArchiveRestore /> : <Archive />,
      keys: ["backspace", "delete"],
      run: toggleArchived,
    },
  ];
  useCommands(commands);
  const actions = commands.map(({ label, icon, keys: [keys], run }) => (
    <IconButton key={keys} label={label} keys={keys} onClick={run}>
      {icon}
    </IconButton>
  ));
  const lead = <BackToList href={`/inbox${location.search}`} />;

  const session = notice.type === "question" || notice.type === "approval" ? notice.session_id : null;
  if (issue) return <IssueView key={id} issueKey={issue} session={session} lead={lead} actions={actions} />;
  return (
    <Page title={notice.title} lead={lead} actions={actions}>
      <Markdown text={notice.body || summaryOf(notice)} className="text-base" />
      <Link href={`~${notice.path}`} className={clsx(buttonClass(), "self-start")}>
        {t("Open")}
      </Link>
    </Page>
  );
}

function NoticeRow({ notice, open }: { notice: Notice; open: string | undefined }) {
  return (
    <SplitItem base="/inbox" id={notice.id} open={open}>
      <Avatar actor={notice.actor} size={28} />
      <span className="min-w-0 flex-1">
        <span className={clsx("flex items-center gap-1.5", notice.read ? "text-muted" : "font-medium")}>
          {!notice.read && (
            <span role="img" aria-label={t("Unread")} className="size-2 shrink-0 rounded-full bg-accent-fill" />
          )}
          <span className="truncate">
            {notice.issue} {notice.title}
          </span>
        </span>
        <span className="flex gap-2 text-xs text-muted">
          <span className="flex-1 truncate">{summaryOf(notice)}</span>
          <Time at={notice.created_at} />
        </span>
      </span>
    </SplitItem>
  );
}

export function InboxScreen() {
  const { id } = useParams();
  const [, navigate] = useLocation();
  const archived = useSearchParams()[0].has("archived");
  const { query, notices = [] } = useNotices(archived);
  const place = notices.findIndex((notice) => notice.id === id);
  const open = notices[place];

  const group = t("Inbox");
  const commands = [
    { group, label: t("Mark all as read"), icon: <CheckCheck />, run: () => markAll(notices, "read") },
    { group, label: t("Archive all"), icon: <Archive />, run: () => markAll(notices, "archive") },
  ];
  useCommands(commands);

  const actions = (
    <>
      <Segments
        label={t("Show")}
        options={{ "/inbox": t("Current"), "/inbox?archived": t("Archived") }}
        value={archived ? "/inbox?archived" : "/inbox"}
        onChange={(href) => navigate(href)}
      />
      <Menu items={commands} />
    </>
  );
  const list = (
    <Page title={t("Inbox")} actions={actions} layout="fill">
      {notices.length ? (
        <Scroller className="p-1.5">
          <ul aria-label={t("Notices")} className="flex flex-col gap-px">
            {notices.map((notice) => (
              <NoticeRow key={notice.id} notice={notice} open={id} />
            ))}
          </ul>
          {query.hasNextPage && (
            <Button variant="ghost" className="w-full" onClick={() => query.fetchNextPage()}>
              {t("Show earlier entries")}
            </Button>
          )}
        </Scroller>
      ) : query.error ? (
        <Failed error={query.error} retry={query.refetch} />
      ) : query.isPending ? (
        <Loading />
      ) : (
        <EmptyState
          icon={Inbox}
          title={t("No notices")}
          body={t("Subscribe to an issue to hear of its comments and changes here.")}
        />
      )}
    </Page>
  );
  return (
    <Split base="/inbox" ids={notices.map((notice) => notice.id)} open={open?.id} list={list}>
      {open ? (
        <OpenNotice notice={open} next={notices[place + 1] ?? notices[place - 1]} />
      ) : (
        notices.length > 0 && (
          <EmptyState
            icon={Inbox}
            title={t("Choose a notice")}
            body={t("J and K move through them, and Backspace archives.")}
          />
        )
      )}
    </Split>
  );
}
