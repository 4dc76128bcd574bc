import { type ReactNode, type RefObject, useEffect, useRef } from "react";
import { isComposing } from "~/ui/keys";

export interface Command {
  label: string;
  group: string;
  /** Alternatives, each a key (`c`), a chord (`mod+k`, `shift+j`) or a sequence (`g i`). */
  keys?: string[];
  icon?: ReactNode;
  /** Keeps it out of the palette, as suits moving a cursor. */
  hidden?: boolean;
  run: () => void;
}

const sources: RefObject<Command[]>[] = [];

/** Offers commands in the palette and on their keys while the component is mounted. The latest mounted wins a key. */
export function useCommands(commands: Command[]) {
  const source = useRef(commands);
  source.current = commands;
  useEffect(() => {
    sources.unshift(source);
    return () => void sources.splice(sources.indexOf(source), 1);
  }, []);
}

export const activeCommands = () => sources.flatMap((source) => source.current);

function chordOf(event: KeyboardEvent) {
  const key = event.key === " " ? "space" : event.key.toLowerCase();
  // A symbol such as "?" already says that Shift is down.
  const shift = event.shiftKey && /^[a-z]/.test(key);
  return [(event.metaKey || event.ctrlKey) && "mod", event.altKey && "alt", shift && "shift", key]
    .filter(Boolean)
    .join("+");
}

const SEQUENCE_MS = 1500;
let prefix = { chord: "", at: 0 };

export function runShortcut(event: KeyboardEvent) {
  if (event.defaultPrevented || !event.key || isComposing(event)) return;
  const target = event.target as HTMLElement;
  const chord = chordOf(event);
  if (document.querySelector("[role=dialog][data-open], [role=menu][data-open]")) return;
  if (chord !== "mod+k" && target.closest("textarea, select, input:not([type=checkbox])")) return;
  if ((chord === "enter" || chord === "space") && target.closest("a, button, summary, input")) return;

  const typed = prefix.chord && event.timeStamp - prefix.at < SEQUENCE_MS ? `${prefix.chord} ${chord}` : chord;
  const commands = activeCommands();
  const begins = commands.some((command) => command.keys?.some((keys) => keys.startsWith(`${typed} `)));
  prefix = { chord: begins ? typed : "", at: event.timeStamp };
  const command = commands.find((candidate) => candidate.keys?.includes(typed));
  if (command) {
    event.preventDefault();
    command.run();
  }
}

/** Does what a shortcut does, for a button that stands for it. */
export function runKeys(keys: string) {
  activeCommands()
    .find((command) => command.keys?.includes(keys))
    ?.run();
}
