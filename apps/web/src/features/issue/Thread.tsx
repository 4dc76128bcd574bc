import clsx from "clsx";
import { Check, Clock, Link, Pencil, Reply, SmilePlus, Trash2, Undo2 } from "lucide-react";
import { memo, useEffect, useRef, useState } from "react";
import { api, workspaceSlug } from "~/api/client";
import type { Comment } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { uploadTo } from "~/features/issues/attachments";
import { ActorName } from "~/ui/Avatar";
import { Notice } from "~/ui/Badge";
import { IconButton, iconButtonClass } from "~/ui/Button";
import { Composer, hasDraft } from "~/ui/Composer";
import { copy } from "~/ui/Copy";
import { showConfirmation } from "~/ui/dialogs";
import { Time } from "~/ui/formats";
import { Markdown } from "~/ui/Markdown";
import { Menu, Popover } from "~/ui/Menu";
import { toastError } from "~/ui/toasts";
import { comments, isUnsent, postComment } from "./comments";

const EMOJI = ["👍", "👎", "🎉", "❤️", "👀", "🚀", "😄", "🤔", "✅", "🙏", "🔥", "💯", "😕", "👏"];

function react({ id, reactions }: Comment, emoji: string) {
  const before = reactions.find((reaction) => reaction.emoji === emoji)?.actors ?? [];
  const others = before.filter((actor) => actor.id !== viewer.member.id);
  const adding = others.length === before.length;
  const changed = { emoji, actors: adding ? [...others, viewer.member] : others };
  const after = before.length
    ? reactions.map((reaction) => (reaction.emoji === emoji ? changed : reaction))
    : [...reactions, changed];
  const path = "/comments/{id}/reactions/{emoji}";
  const save = async () => [await (adding ? api.put(path, { id, emoji }) : api.delete(path, { id, emoji }))];
  comments.edit([[id, { reactions: after.filter(({ actors }) => actors.length) }]], save).catch(toastError);
}

function Reactions({ comment }: { comment: Comment }) {
  return (
    <div className="mt-2 flex flex-wrap gap-1 empty:hidden">
      {comment.reactions.map(({ emoji, actors }) => (
        <button
          key={emoji}
          type="button"
          aria-pressed={actors.some(({ id }) => id === viewer.member.id)}
          title={actors.map(({ name }) => name).join(", ")}
          onClick={() => react(comment, emoji)}
          className="h-6 rounded-full border px-2 text-xs text-soft hover:bg-hover aria-pressed:border-accent/40 aria-pressed:bg-accent-wash"
        >
          {emoji} {actors.length}
        </button>
      ))}
    </div>
  );
}

/** Tells the writer whether, and when, each agent gets the comment. */
function Delivery({ prompt: { agent, state, arrives } }: { prompt: Comment["prompts"][number] }) {
  const { name } = agent;
  const pending = {
    on_start: t("{{name}} will read this when it starts", { name }),
    mid_turn: t("On its way to {{name}} in mid-turn", { name }),
    after_turn: t("{{name}} will read this right after its turn", { name }),
  };
  const [Icon, text] = {
    pending: [Clock, pending[arrives]] as const,
    delivered: [Check, t("Delivered to {{name}}", { name })] as const,
    withdrawn: [Undo2, t("Withdrawn before {{name}} read it", { name })] as const,
  }[state];
  return (
    <p className="mt-1.5 flex items-center gap-1.5 text-xs text-muted">
      <Icon className="size-3" />
      {text}
    </p>
  );
}

const CommentView = memo(function CommentView({
  comment,
  onReply,
}: {
  comment: Comment;
  onReply: (replying: boolean) => void;
}) {
  const { id, issue, author, acting_for, body } = comment;
  const [editing, setEditing] = useState(() => hasDraft(`edit:${id}`));
  const own = author.id === viewer.member.id;
  const linked = location.hash === `#${id}`;
  const element = useRef<HTMLElement>(null);
  useEffect(() => {
    if (linked) element.current?.scrollIntoView({ block: "center" });
  }, [linked]);

  async function save(body: string) {
    await comments.edit([[id, { body }]], async () => [await api.patch("/comments/{id}", { id, body: { body } })]);
    setEditing(false);
  }

  const remove = () =>
    showConfirmation({
      action: t("Delete"),
      title: t("Delete this comment?"),
      body: t("Its replies stay. This cannot be undone."),
      run: () => api.delete("/comments/{id}", { id }),
    });

  if (comment.deleted) return <p className="px-4 py-3 text-muted italic">{t("This comment was deleted.")}</p>;
  return (
    <article
      ref={element}
      aria-label={t("Comment by {{name}}", { name: author.name })}
      className={clsx("group px-4 pt-2 pb-3", linked && "bg-accent-wash")}
    >
      <header className="flex h-7 items-center gap-2 text-xs whitespace-nowrap text-muted">
        <ActorName actor={author} className="text-sm" />
        {acting_for && acting_for.id !== author.id && (
          <span className="truncate max-md:hidden">{t("for {{name}}", { name: acting_for.name })}</span>
        )}
        <Time at={comment.created_at} />
        {comment.edited_at && <span>{t("(edited)")}</span>}
        {!isUnsent(comment) && (
          <span className="-mr-2 ml-auto flex opacity-0 group-hover:opacity-100 focus-within:opacity-100 has-data-popup-open:opacity-100 pointer-coarse:opacity-100">
            <Popover
              label={t("React")}
              align="end"
              trigger={
                <button type="button" aria-label={t("React")} className={iconButtonClass}>
                  <SmilePlus />
                </button>
              }
            >
              {(close) => (
                <div className="grid grid-cols-7 p-1.5">
                  {EMOJI.map((emoji) => (
                    <button
                      key={emoji}
                      type="button"
                      className="h-9 rounded-md text-lg hover:bg-pressed"
                      onClick={() => {
                        close();
                        react(comment, emoji);
                      }}
                    >
                      {emoji}
                    </button>
                  ))}
                </div>
              )}
            </Popover>
            <IconButton label={t("Reply")} onClick={() => onReply(true)}>
              <Reply />
            </IconButton>
            <Menu
              items={[
                own && { label: t("Edit"), icon: <Pencil />, run: () => setEditing(true) },
                {
                  label: t("Copy link"),
                  icon: <Link />,
                  run: () => copy(`${location.origin}/${workspaceSlug()}/issues/${issue}#${id}`),
                },
                (own || viewer.isAdmin) && { label: t("Delete"), icon: <Trash2 />, danger: true, run: remove },
              ]}
            />
          </span>
        )}
      </header>
      {editing ? (
        <Composer
          draft={`edit:${id}`}
          label={t("Edit the comment")}
          initial={body}
          submit={t("Save")}
          upload={uploadTo(issue)}
          onSend={save}
          onCancel={() => setEditing(false)}
        />
      ) : (
        <Markdown text={body} className="mt-0.5 text-base" />
      )}
      {comment.prompts.map((prompt) => (
        <Delivery key={prompt.agent.id} prompt={prompt} />
      ))}
      {comment.refusals.map((refusal) => (
        <Notice key={refusal} tone="warn" className="mt-2 text-xs">
          {refusal}
        </Notice>
      ))}
      <Reactions comment={comment} />
    </article>
  );
});

export function Thread({ first, replies }: { first: Comment; replies: Comment[] }) {
  const draft = `reply:${first.id}`;
  const [replying, setReplying] = useState(false);
  return (
    <li className="card my-1.5 divide-y overflow-clip">
      {[first, ...replies].map((comment) => (
        <CommentView key={comment.id} comment={comment} onReply={setReplying} />
      ))}
      {(replying || replies.length > 0 || hasDraft(draft)) && (
        <Composer
          key={String(replying)}
          slim
          autoFocus={replying}
          draft={draft}
          label={t("Write a reply")}
          submit={t("Send the reply")}
          upload={uploadTo(first.issue)}
          onSend={(body) => postComment(first.issue, body, first.id)}
        />
      )}
    </li>
  );
}
