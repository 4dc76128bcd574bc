import clsx from "clsx";
import { ChevronRight, Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Resource } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { ActorName } from "~/ui/Avatar";
import { Badge } from "~/ui/Badge";
import { IconButton } from "~/ui/Button";
import { Composer } from "~/ui/Composer";
import { Time } from "~/ui/formats";
import { Markdown } from "~/ui/Markdown";
import { type Draft, type Drafts, isAt, keyOf, placeOf } from "./drafts";
import { FlagBadge, LineCounts } from "./facts";
import { Patch } from "./Patch";
import { type DiffLine, visible } from "./patches";
import type { ChangedFile, Proposal } from "./proposals";

export function FilePath({ file, withRepo }: { file: ChangedFile; withRepo: boolean }) {
  const path = visible(withRepo ? `${file.repo}/${file.path}` : file.path);
  const cut = path.lastIndexOf("/") + 1;
  return (
    <span className="flex min-w-0 font-mono text-xs" title={path}>
      <span className="shrink-9999 truncate text-muted">
        {file.old_path && `${visible(file.old_path)} → `}
        {path.slice(0, cut)}
      </span>
      <span className={clsx("truncate font-medium", file.status === "deleted" && "line-through")}>
        {path.slice(cut)}
      </span>
    </span>
  );
}

interface DraftCommentProps {
  sessionId: string;
  draft: Draft;
  drafts: Drafts;
  /** One that merely scrolls back into view must not take the focus. */
  justOpened: boolean;
}

function DraftComment({ sessionId, draft, drafts, justOpened }: DraftCommentProps) {
  const [editing, setEditing] = useState(false);
  async function save(body: string) {
    setEditing(false);
    body ? drafts.put({ ...draft, body }) : drafts.remove(draft);
  }
  if (editing || !draft.body)
    return (
      <Composer
        draft={`line:${sessionId}:${keyOf(draft)}`}
        label={t("Line comment")}
        placeholder={t("What should change here?")}
        submit={t("Add to review")}
        initial={draft.body ?? (justOpened ? "" : undefined)}
        onSend={save}
        onCancel={() => save(draft.body ?? "")}
      />
    );
  return (
    <div className="card px-3 pt-1 pb-2.5">
      <div className="-mr-2 flex items-center gap-2 text-xs">
        <ActorName actor={viewer.member} />
        <Badge tone="warn" className="mr-auto">
          {t("Not sent")}
        </Badge>
        <IconButton label={t("Edit")} onClick={() => setEditing(true)}>
          <Pencil />
        </IconButton>
        <IconButton label={t("Delete")} onClick={() => drafts.remove(draft)}>
          <Trash2 />
        </IconButton>
      </div>
      <Markdown text={draft.body} />
    </div>
  );
}

interface FileCardProps {
  proposal: Proposal;
  files: ChangedFile[];
  index: number;
  reviews: Resource["Review"][];
  drafts: Drafts;
  viewed: boolean;
  onToggle: () => void;
}

export function FileCard({ proposal, files, index, reviews, drafts, viewed, onToggle }: FileCardProps) {
  const [file, sessionId] = [files[index] as ChangedFile, proposal.session.id];
  const sent = reviews.flatMap((review) =>
    review.comments.flatMap((comment, at) => (comment.path === file.path ? [{ review, comment, at }] : [])),
  );
  const [opened, setOpened] = useState("");
  const unsent = drafts.all.filter(({ path }) => path === file.path);

  function onComment(line: DiffLine) {
    const [place, head] = [placeOf(file, line), proposal.branches.find(({ repo }) => repo === file.repo)?.head ?? ""];
    setOpened(keyOf(place));
    if (!unsent.some((draft) => isAt(draft, place))) drafts.put({ ...place, head, body: null });
  }

  function under(line: DiffLine) {
    const place = placeOf(file, line);
    const [here, draft] = [sent.filter(({ comment }) => isAt(comment, place)), unsent.find((d) => isAt(d, place))];
    return (
      (here.length > 0 || draft) && (
        <div className="border-y bg-sunken p-2 font-sans text-sm *:max-w-2xl *:not-first:mt-2 @2xl:pl-26">
          {here.map(({ review, comment, at }) => (
            <div key={`${review.id}/${at}`} className="card flex flex-col gap-1.5 px-3 py-2.5">
              <div className="flex items-center gap-2 text-xs text-muted">
                <ActorName actor={review.author} />
                <Time at={review.created_at} />
              </div>
              <Markdown text={comment.body} />
            </div>
          ))}
          {draft && (
            <DraftComment sessionId={sessionId} draft={draft} drafts={drafts} justOpened={opened === keyOf(draft)} />
          )}
        </div>
      )
    );
  }

  const status = { added: t("New file"), deleted: t("Deleted file"), renamed: t("Renamed"), modified: "" }[file.status];
  return (
    <section aria-label={file.path} className="card overflow-clip">
      <div className={clsx("sticky top-0 z-1 flex h-9 items-center gap-2.5 bg-raised pr-3", !viewed && "border-b")}>
        <button
          type="button"
          aria-expanded={!viewed}
          onClick={onToggle}
          className="flex h-full min-w-0 flex-1 items-center gap-2 pl-2.5"
        >
          <ChevronRight className={clsx("size-3.5 text-muted", !viewed && "rotate-90")} />
          <FilePath file={file} withRepo={proposal.branches.length > 1} />
          {status && <Badge className="@max-2xl:hidden">{status}</Badge>}
          <FlagBadge file={file} />
        </button>
        <LineCounts {...file} />
        <label className="flex shrink-0 items-center gap-1.5 text-xs text-muted @max-2xl:hidden">
          <input type="checkbox" checked={viewed} onChange={onToggle} />
          {t("Viewed")}
        </label>
      </div>
      {!viewed && (
        <Patch
          sessionId={sessionId}
          files={files}
          index={index}
          onComment={onComment}
          under={sent.length + unsent.length ? under : undefined}
        />
      )}
    </section>
  );
}
