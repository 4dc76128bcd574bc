import { Popover } from "@base-ui/react/popover";
import clsx from "clsx";
import { type ComponentProps, type KeyboardEvent, type RefObject, useRef, useState } from "react";
import { useActors } from "~/api/directory";
import { t } from "~/app/i18n";
import { AgentBadge, Avatar } from "./Avatar";
import { isComposing } from "./keys";
import { matching, useChoiceList } from "./Picker";

export interface EditorProps extends Omit<ComponentProps<"textarea">, "value" | "onChange" | "ref"> {
  label: string;
  value: string;
  onChange: (value: string) => void;
  /** Takes the files that are pasted or dropped. */
  onFiles?: (files: File[]) => void;
  ref?: RefObject<HTMLTextAreaElement | null>;
}

/** Replaces a range as typing would, so that Undo still works. */
function typeOver(field: HTMLTextAreaElement, start: number, end: number, text: string) {
  field.focus();
  field.setSelectionRange(start, end);
  document.execCommand("insertText", false, text);
}

const MARKS: Record<string, string> = { b: "**", i: "_", e: "`" };

/** A growing Markdown field that completes @mentions. */
export function Editor({ label, value, onChange, onFiles, onKeyDown, className, ref, ...props }: EditorProps) {
  const ownRef = useRef<HTMLTextAreaElement>(null);
  const field = ref ?? ownRef;
  const [caret, setCaret] = useState<number | null>(null);
  const actors = useActors();

  const typed =
    caret === null ? undefined : /(?<![\w@])@([^\s@]{0,40})$/.exec(value.slice(Math.max(0, caret - 50), caret))?.[1];
  const choices =
    typed === undefined || caret === null
      ? []
      : matching(
          actors.map((actor) => ({
            id: actor.id,
            label: actor.name,
            icon: <Avatar actor={actor} />,
            hint: <AgentBadge type={actor.type} />,
            run: () => field.current && typeOver(field.current, caret - typed.length, caret, `${actor.name} `),
          })),
          typed,
        ).slice(0, 8);
  const mentions = useChoiceList(t("Mention"), choices, typed ?? "", (choice) => choice.run());

  function handleKey(event: KeyboardEvent<HTMLTextAreaElement>) {
    if (isComposing(event.nativeEvent)) return event.stopPropagation();
    if (choices.length && event.key === "Escape") {
      event.stopPropagation();
      return setCaret(null);
    }
    if (choices.length) mentions.onKeyDown(event);
    const mark = (event.metaKey || event.ctrlKey) && MARKS[event.key];
    if (mark) {
      event.preventDefault();
      const { selectionStart: start, selectionEnd: end } = event.currentTarget;
      typeOver(event.currentTarget, start, end, mark + value.slice(start, end) + mark);
      event.currentTarget.setSelectionRange(start + mark.length, end + mark.length);
    }
    if (!event.defaultPrevented) onKeyDown?.(event);
  }

  function takeFiles(event: { preventDefault: () => void }, files: FileList) {
    if (!onFiles || !files.length) return;
    event.preventDefault();
    onFiles([...files]);
  }

  return (
    <>
      <textarea
        {...props}
        {...(choices.length ? mentions.fieldProps : {})}
        ref={field}
        aria-label={label}
        value={value}
        rows={1}
        onChange={(event) => {
          onChange(event.target.value);
          setCaret(event.target.selectionStart);
        }}
        onSelect={(event) => caret !== null && setCaret(event.currentTarget.selectionStart)}
        onBlur={(event) => {
          setCaret(null);
          props.onBlur?.(event);
        }}
        onKeyDown={handleKey}
        onPaste={(event) => takeFiles(event, event.clipboardData.files)}
        onDrop={(event) => takeFiles(event, event.dataTransfer.files)}
        className={clsx("block field-sizing-content w-full resize-none outline-none", className)}
      />
      {choices.length > 0 && (
        <Popover.Root open>
          <Popover.Portal>
            <Popover.Positioner anchor={field} align="start" sideOffset={4}>
              <div className="floating w-64">{mentions.list}</div>
            </Popover.Positioner>
          </Popover.Portal>
        </Popover.Root>
      )}
    </>
  );
}
