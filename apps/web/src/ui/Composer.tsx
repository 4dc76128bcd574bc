import clsx from "clsx";
import { ArrowUp, Paperclip } from "lucide-react";
import { type ReactNode, type RefObject, useRef, useState } from "react";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { useStored } from "~/app/store";
import { Button, IconButton } from "./Button";
import { Editor } from "./Editor";
import { Spinner } from "./icons";
import { isEnter, isModEnter } from "./keys";
import { toastError } from "./toasts";

/** Stores a file, and gives the Markdown that refers to it. */
export type Upload = (file: File) => Promise<string>;

const draftKey = (name: string) => `draft:${viewer.member.id}:${name}`;
export const useDraft = <T,>(name: string, initial: T) => useStored(draftKey(name), initial);
export const hasDraft = (name: string) => draftKey(name) in localStorage;

/** The handler for pasted and dropped files, and the button that chooses some. */
export function useAttaching(upload: Upload | undefined, text: string, setText: (text: string) => void) {
  const [uploading, setUploading] = useState(0);
  const chooser = useRef<HTMLInputElement>(null);
  const latest = useRef({ text, setText });
  latest.current = { text, setText };
  if (!upload) return { busy: false };

  const onFiles = async (files: File[]) => {
    setUploading((count) => count + files.length);
    for (const file of files) {
      try {
        const reference = await upload(file);
        latest.current.text = `${latest.current.text.trimEnd()}\n\n${reference}\n`.trimStart();
        latest.current.setText(latest.current.text);
      } catch (error) {
        toastError(error, t("{{name}} was not attached", { name: file.name }));
      }
      setUploading((count) => count - 1);
    }
  };
  const button = (
    <>
      <IconButton label={t("Attach files")} onClick={() => chooser.current?.click()}>
        {uploading ? <Spinner /> : <Paperclip />}
      </IconButton>
      <input
        ref={chooser}
        type="file"
        multiple
        hidden
        onChange={(event) => {
          onFiles([...(event.target.files ?? [])]);
          event.target.value = "";
        }}
      />
    </>
  );
  return { busy: uploading > 0, onFiles, button };
}

interface ComposerProps {
  /** Names the draft, which survives a reload. */
  draft: string;
  label: string;
  placeholder?: string;
  submit?: string;
  /** The field empties at once. If this throws, the text comes back. */
  onSend: (text: string) => Promise<unknown>;
  /** Text to edit. The field then starts with the focus. */
  initial?: string;
  onCancel?: () => void;
  upload?: Upload;
  /** As in a chat. Otherwise Enter starts a line and Ctrl or ⌘ with Enter sends. */
  enterSends?: boolean;
  /** One line with no frame, as suits a reply. */
  slim?: boolean;
  autoFocus?: boolean;
  hint?: ReactNode;
  ref?: RefObject<HTMLTextAreaElement | null>;
}

export function Composer(props: ComposerProps) {
  return <DraftComposer key={props.draft} {...props} />;
}

function DraftComposer({
  draft,
  label,
  placeholder,
  submit = t("Send"),
  onSend,
  initial,
  onCancel,
  upload,
  enterSends,
  slim,
  autoFocus,
  hint,
  ref,
}: ComposerProps) {
  const [typed, setTyped] = useDraft<string | null>(draft, null);
  const text = typed ?? initial ?? "";
  const setText = (next: string) => setTyped(next === (initial ?? "") ? null : next);
  const attaching = useAttaching(upload, text, setText);
  const ownRef = useRef<HTMLTextAreaElement>(null);
  const field = ref ?? ownRef;
  const ready = !attaching.busy && (initial !== undefined || text.trim() !== "");

  async function send() {
    if (!ready) return;
    setTyped(null);
    try {
      await onSend(text.trim());
    } catch (error) {
      const typedSince = initial === undefined ? field.current?.value : "";
      setText(typedSince ? `${text}\n${typedSince}` : text);
      toastError(error, t("Not sent. Your text is kept."));
    }
  }

  return (
    <div className={clsx("flex", slim ? "items-end" : "card flex-col has-[textarea:focus]:border-accent")}>
      <Editor
        ref={field}
        label={label}
        placeholder={placeholder ?? `${label}…`}
        value={text}
        onChange={setText}
        onFiles={attaching.onFiles}
        autoFocus={autoFocus || initial !== undefined}
        onFocus={(event) => initial && event.target.setSelectionRange(text.length, text.length)}
        className={clsx("max-h-[45dvh] scroll-mb-16", slim ? "py-2.5 pl-4" : "min-h-10 px-3 pt-2.5")}
        onKeyDown={(event) => {
          if (event.key === "Escape") (onCancel ?? (() => field.current?.blur()))();
          if (!isModEnter(event) && !(enterSends && isEnter(event) && !event.shiftKey)) return;
          event.preventDefault();
          send();
        }}
      />
      <div className="flex items-center gap-1 p-1.5 pl-3">
        <span className="min-w-0 flex-1 text-xs text-muted">{hint}</span>
        {attaching.button}
        {onCancel && (
          <Button
            variant="ghost"
            onClick={() => {
              setTyped(null);
              onCancel();
            }}
          >
            {t("Cancel")}
          </Button>
        )}
        {initial === undefined ? (
          <IconButton
            label={submit}
            keys={enterSends ? "enter" : "mod+enter"}
            disabled={!ready}
            onClick={send}
            className={clsx("enabled:bg-accent-fill enabled:text-white", slim && "disabled:invisible")}
          >
            <ArrowUp />
          </IconButton>
        ) : (
          <Button variant="primary" disabled={!ready} onClick={send}>
            {submit}
          </Button>
        )}
      </div>
    </div>
  );
}
