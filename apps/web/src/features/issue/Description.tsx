import { Pencil } from "lucide-react";
import { useRef, useState } from "react";
import type { Issue } from "~/api/resources";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { uploadTo } from "~/features/issues/attachments";
import { saveIssue } from "~/features/issues/replica";
import { IconButton } from "~/ui/Button";
import { Composer, hasDraft, useDraft } from "~/ui/Composer";
import { isComposing, isEnter } from "~/ui/keys";
import { Markdown } from "~/ui/Markdown";
import { toastError } from "~/ui/toasts";

export function Title({ issue }: { issue: Issue }) {
  const [typed, setTyped] = useDraft<string | null>(`title:${issue.key}`, null);
  const field = useRef<HTMLTextAreaElement>(null);
  useCommands([
    { group: t("Issue"), label: t("Rename"), icon: <Pencil />, keys: ["shift+r"], run: () => field.current?.select() },
  ]);

  function save() {
    const title = field.current?.value.trim();
    setTyped(null);
    if (title && title !== issue.title)
      saveIssue(issue, { title }).catch((error) => toastError(error, t("Not saved: {{keys}}", { keys: issue.key })));
  }

  return (
    <textarea
      ref={field}
      aria-label={t("Title")}
      rows={1}
      spellCheck={typed !== null}
      value={typed ?? issue.title}
      onChange={(event) => setTyped(event.target.value.replaceAll("\n", " "))}
      onBlur={save}
      onKeyDown={(event) => {
        const cancelled = event.key === "Escape" && !isComposing(event.nativeEvent);
        if (cancelled) event.currentTarget.value = issue.title;
        if (!cancelled && !isEnter(event)) return;
        event.preventDefault();
        event.currentTarget.blur();
      }}
      className="field-sizing-content w-full resize-none text-xl! font-semibold tracking-tight outline-none"
    />
  );
}

export function Description({ issue }: { issue: Issue }) {
  const draft = `description:${issue.key}`;
  const [editing, setEditing] = useState(() => hasDraft(draft));
  useCommands([
    { group: t("Issue"), label: t("Edit the description"), icon: <Pencil />, keys: ["e"], run: () => setEditing(true) },
  ]);

  async function save(body: string) {
    await saveIssue(issue, { body });
    setEditing(false);
  }

  if (editing)
    return (
      <Composer
        draft={draft}
        label={t("Description")}
        initial={issue.body}
        submit={t("Save")}
        upload={uploadTo(issue.key)}
        onSend={save}
        onCancel={() => setEditing(false)}
      />
    );
  if (!issue.body)
    return (
      <button type="button" onClick={() => setEditing(true)} className="text-left text-base text-muted">
        {t("Add a description…")}
      </button>
    );
  return (
    <div className="group flex items-start gap-1">
      <Markdown text={issue.body} className="flex-1 text-base" />
      <IconButton
        label={t("Edit the description")}
        keys="e"
        onClick={() => setEditing(true)}
        className="-mt-0.5 opacity-0 group-hover:opacity-100 focus-visible:opacity-100 pointer-coarse:opacity-100"
      >
        <Pencil className="size-3.5" />
      </IconButton>
    </div>
  );
}
