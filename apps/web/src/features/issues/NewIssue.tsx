import { useMutation } from "@tanstack/react-query";
import { ChevronRight } from "lucide-react";
import { useRef, useState } from "react";
import { useLocation } from "wouter";
import { api } from "~/api/client";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { Notice } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { useAttaching, useDraft } from "~/ui/Composer";
import { Dialog, showDialog } from "~/ui/Dialog";
import { Editor } from "~/ui/Editor";
import { Checkbox } from "~/ui/forms";
import { isEnter, isModEnter } from "~/ui/keys";
import { toast } from "~/ui/toasts";
import { uploadTo } from "./attachments";
import type { Fields } from "./choosers";
import { Properties } from "./Properties";
import { type Change, editIssue, issues, toPatch } from "./replica";

const BLANK: Fields = {
  status: "todo",
  category: "todo",
  priority: "none",
  assignee: null,
  delegate: null,
  labels: [],
  project: null,
  repos: [],
  due_date: null,
  parent: null,
  base_branch: null,
};
const NO_TEXT = { title: "", body: "" };

export async function createIssue(title: string, change: Change) {
  const { assignee, delegate } = change;
  const body = { ...toPatch(change), title, to: (delegate ?? assignee)?.id, when_online: true };
  const issue = await issues.load(api.post("/issues", { body }));
  if (delegate && assignee && assignee.id !== issue.assignee?.id) editIssue(issue, { assignee });
  return issue;
}

function NewIssue({ preset, close }: { preset: Change; close: () => void }) {
  const [, navigate] = useLocation();
  const [text, setText] = useDraft("new-issue", NO_TEXT);
  const [fields, setFields] = useState({ ...BLANK, ...preset });
  const [more, setMore] = useState(false);
  const titleField = useRef<HTMLInputElement>(null);
  const bodyField = useRef<HTMLTextAreaElement>(null);
  const setBody = (body: string) => setText({ ...text, body });
  const attaching = useAttaching(uploadTo(null), text.body, setBody);

  const creating = useMutation({
    mutationFn: () => createIssue(text.title.trim(), { ...fields, body: text.body }),
    onError: () => {},
    onSuccess: ({ key }) => {
      setText(NO_TEXT);
      toast(t("{{key}} created", { key }), { label: t("Open"), run: () => navigate(`/issues/${key}`) });
      if (more) titleField.current?.focus();
      else close();
    },
  });
  const ready = text.title.trim() !== "" && !creating.isPending && !attaching.busy;

  return (
    <Dialog bare wide title={t("New issue")} onClose={close}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the shortcut works from every field inside */}
      <div
        className="flex flex-col gap-3 p-4"
        onKeyDown={(event) => {
          if (isModEnter(event) && ready) {
            event.preventDefault();
            creating.mutate();
          }
        }}
      >
        <p className="flex items-center gap-1 text-xs text-muted">
          {fields.parent ?? viewer.workspace.name}
          <ChevronRight className="size-3" />
          <span className="text-ink">{fields.parent ? t("New sub-issue") : t("New issue")}</span>
        </p>
        <input
          ref={titleField}
          autoFocus
          aria-label={t("Title")}
          placeholder={t("Issue title")}
          value={text.title}
          onChange={(event) => setText({ ...text, title: event.target.value })}
          onKeyDown={(event) => {
            if (!isEnter(event) || isModEnter(event)) return;
            event.preventDefault();
            bodyField.current?.focus();
          }}
          className="text-lg font-medium outline-none"
        />
        <Editor
          ref={bodyField}
          label={t("Description")}
          placeholder={t("Add a description…")}
          value={text.body}
          onChange={setBody}
          onFiles={attaching.onFiles}
          className="max-h-[40dvh] min-h-24 text-base"
        />
        <Properties
          fields={fields}
          subject={{ useFields: () => [fields], edit: (change) => setFields({ ...fields, ...change(fields) }) }}
        />
        {creating.error && <Notice tone="bad">{creating.error.message}</Notice>}
      </div>
      <div className="flex items-center gap-3 border-t px-3 py-2.5">
        {attaching.button}
        <span className="ml-auto text-xs text-soft">
          <Checkbox label={t("Create more")} checked={more} onChange={(event) => setMore(event.target.checked)} />
        </span>
        <Button variant="primary" disabled={!ready} onClick={() => creating.mutate()}>
          {fields.delegate ? t("Create and delegate") : t("Create issue")}
        </Button>
      </div>
    </Dialog>
  );
}

export const showNewIssue = (preset: Change = {}) => showDialog((close) => <NewIssue preset={preset} close={close} />);
