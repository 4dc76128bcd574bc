import clsx from "clsx";
import { Check } from "lucide-react";
import { type KeyboardEvent, type ReactElement, type ReactNode, useId, useState } from "react";
import type { Command } from "~/app/commands";
import { t } from "~/app/i18n";
import { Dialog, showDialog } from "./Dialog";
import { isComposing, Keys } from "./keys";
import { type Anchor, AnchoredPopover, Popover } from "./Menu";

export interface Choice {
  id: string;
  label: string;
  /** Shown in place of the label. */
  content?: ReactNode;
  icon?: ReactNode;
  group?: string;
  hint?: ReactNode;
  keys?: string;
  checked?: boolean;
  /** Why it cannot be chosen. */
  refusal?: string;
  /** Shown whatever is typed, as suits a search result or "Create …". */
  unfiltered?: boolean;
  /** Leaves the picker open, to choose several. */
  keepOpen?: boolean;
  run: () => void;
}

export function commandChoices(commands: Command[]): Choice[] {
  const listed = commands.filter((command) => !command.hidden);
  return [...Map.groupBy(listed, (command) => command.group).values()]
    .flat()
    .map((command) => ({ ...command, id: `${command.group}/${command.label}`, keys: command.keys?.[0] }));
}

const MOST_SHOWN = 100;

export function matching(choices: Choice[], query: string) {
  const words = query.toLowerCase().split(/\s+/);
  const matches = ({ label }: Choice) => words.every((word) => label.toLowerCase().includes(word));
  return choices.filter((choice) => choice.unfiltered || matches(choice)).slice(0, MOST_SHOWN);
}

/** The list of a combobox, and the props and key handler for the field that keeps the focus. */
export function useChoiceList(label: string, choices: Choice[], query: string, onChosen: (choice: Choice) => void) {
  const listId = useId();
  const [cursor, setCursor] = useState({ query, id: "" });
  const first = Math.max(
    0,
    choices.findIndex((choice) => !choice.refusal),
  );
  const found = cursor.query === query ? choices.findIndex((choice) => choice.id === cursor.id) : -1;
  const active = found < 0 ? first : found;
  const choose = (choice: Choice | undefined) => choice && !choice.refusal && onChosen(choice);

  function onKeyDown(event: KeyboardEvent) {
    if (isComposing(event.nativeEvent) || event.metaKey || event.ctrlKey) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      const next = (active + step + choices.length) % choices.length;
      setCursor({ query, id: choices[next]?.id ?? "" });
      document.getElementById(`${listId}-${next}`)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter") choose(choices[active]);
    else return;
    event.preventDefault();
  }

  const options = choices.map((choice, index) => [
    choice.group && choice.group !== choices[index - 1]?.group && (
      <div key={choice.group} aria-hidden className="px-2 pt-2 pb-1 text-2xs font-medium text-muted">
        {choice.group}
      </div>
    ),
    // biome-ignore lint/a11y/useKeyWithClickEvents: the field handles the keys
    <div
      key={choice.id}
      id={`${listId}-${index}`}
      role="option"
      tabIndex={-1}
      aria-selected={index === active}
      aria-checked={choice.checked}
      aria-disabled={!!choice.refusal}
      data-highlighted={index === active || undefined}
      className={clsx("option [&>.lucide]:text-muted", choice.refusal && "py-1 text-muted")}
      onPointerMove={() => index !== active && setCursor({ query, id: choice.id })}
      onMouseDown={(event) => event.preventDefault()}
      onClick={() => choose(choice)}
    >
      {choice.icon}
      <span className="min-w-0 flex-1">
        {choice.content ?? <span className="block truncate">{choice.label}</span>}
        {choice.refusal && <span className="block text-xs">{choice.refusal}</span>}
      </span>
      {choice.hint && <span className="max-w-1/2 truncate text-xs text-muted">{choice.hint}</span>}
      {choice.checked && <Check />}
      {choice.keys && <Keys keys={choice.keys} />}
    </div>,
  ]);

  return {
    onKeyDown,
    fieldProps: {
      "aria-controls": listId,
      "aria-activedescendant": choices.length ? `${listId}-${active}` : undefined,
    },
    list: (
      <div
        id={listId}
        role="listbox"
        aria-label={label}
        hidden={!choices.length}
        className="max-h-96 scroll-py-8 overflow-y-auto p-1"
      >
        {options}
      </div>
    ),
  };
}

export interface ChooserProps {
  label: string;
  /** Called as a hook while the picker is open, so it may load what it lists. */
  useChoices: (query: string) => Choice[];
}

function Chooser({ label, useChoices, close, large }: ChooserProps & { close: () => void; large?: boolean }) {
  const [query, setQuery] = useState("");
  const choices = matching(useChoices(query.trim()), query);
  const { list, fieldProps, onKeyDown } = useChoiceList(label, choices, query, (choice) => {
    if (!choice.keepOpen) close();
    choice.run();
  });
  return (
    <>
      <input
        {...fieldProps}
        autoFocus
        role="combobox"
        aria-expanded={choices.length > 0}
        aria-label={label}
        placeholder={`${label}…`}
        value={query}
        onChange={(event) => setQuery(event.target.value)}
        onKeyDown={onKeyDown}
        className={clsx("shrink-0 border-b outline-none", large ? "h-12 px-4 text-base" : "h-9 px-3")}
      />
      {list}
      {!choices.length && <p className="p-4 text-center text-muted">{t("Nothing matches")}</p>}
    </>
  );
}

/** A filterable list under its trigger. */
export function Picker({
  trigger,
  align,
  ...chooser
}: ChooserProps & { trigger: ReactElement; align?: "start" | "end" }) {
  return (
    <Popover label={chooser.label} trigger={trigger} align={align}>
      {(close) => <Chooser {...chooser} close={close} />}
    </Popover>
  );
}

/** The same list with no trigger of its own: beside `anchor`, or for a shortcut in the middle of the screen. */
export function showPicker(chooser: ChooserProps, { subject, anchor }: { subject?: string; anchor?: Anchor } = {}) {
  showDialog((close) =>
    anchor ? (
      <AnchoredPopover label={chooser.label} anchor={anchor} onClose={close}>
        <Chooser {...chooser} close={close} />
      </AnchoredPopover>
    ) : (
      <Dialog bare title={chooser.label} onClose={close}>
        {subject && (
          <p className="mx-4 mt-3 max-w-fit shrink-0 truncate rounded-sm bg-hover px-1.5 py-0.5 text-xs text-soft">
            {subject}
          </p>
        )}
        <Chooser {...chooser} close={close} large />
      </Dialog>
    ),
  );
}
