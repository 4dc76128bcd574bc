import clsx from "clsx";
import type { KeyboardEvent as ReactKeyboardEvent } from "react";

/** Safari ends the composition before it sends the Enter that confirmed it, and marks that key with code 229. */
export const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;

export const isEnter = (event: ReactKeyboardEvent) => event.key === "Enter" && !isComposing(event.nativeEvent);
export const isModEnter = (event: ReactKeyboardEvent) => isEnter(event) && (event.metaKey || event.ctrlKey);

const apple = /Mac|iPhone|iPad/.test(navigator.userAgent);
const names: Record<string, string> = {
  mod: apple ? "⌘" : "Ctrl",
  alt: apple ? "⌥" : "Alt",
  shift: "⇧",
  enter: "↵",
  escape: "Esc",
  backspace: "⌫",
  arrowup: "↑",
  arrowdown: "↓",
  arrowleft: "←",
  arrowright: "→",
};

export function Keys({ keys, className }: { keys: string; className?: string }) {
  return (
    <span aria-hidden className={clsx("inline-flex shrink-0 gap-0.5 pointer-coarse:hidden", className)}>
      {keys.split(/[+ ]/).map((key, index) => (
        <kbd
          key={index}
          className="min-w-4.5 rounded-sm border border-edge px-1 text-center font-sans text-2xs text-muted capitalize"
        >
          {names[key] ?? key}
        </kbd>
      ))}
    </span>
  );
}
