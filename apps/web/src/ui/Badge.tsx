import clsx from "clsx";
import type { ComponentProps } from "react";

const tones = {
  neutral: "bg-hover text-soft",
  accent: "bg-accent-wash text-accent",
  agent: "bg-agent-wash text-agent",
  good: "bg-good-wash text-good",
  warn: "bg-warn-wash text-warn",
  bad: "bg-bad-wash text-bad",
};
export type Tone = keyof typeof tones;

export function Badge({ tone = "neutral", className, ...props }: ComponentProps<"span"> & { tone?: Tone }) {
  return (
    <span
      className={clsx(
        "inline-flex h-4.5 shrink-0 items-center gap-1 rounded-sm px-1.5 text-2xs font-medium whitespace-nowrap [&>svg]:size-3",
        tones[tone],
        className,
      )}
      {...props}
    />
  );
}

/** An outlined pill for a property, such as a label or a due date. */
export function Chip({ className, ...props }: ComponentProps<"span">) {
  return (
    <span
      className={clsx(
        "inline-flex h-5 shrink-0 items-center gap-1.5 rounded-full border px-2 text-2xs whitespace-nowrap text-soft [&>svg]:size-3",
        className,
      )}
      {...props}
    />
  );
}

export function Dot({ color }: { color: string }) {
  return <span className="inline-block size-2 shrink-0 rounded-full" style={{ backgroundColor: color }} />;
}

/** A message that stays on the page. */
export function Notice({ tone = "neutral", className, ...props }: ComponentProps<"div"> & { tone?: Tone }) {
  return (
    <div
      role={tone === "bad" ? "alert" : undefined}
      className={clsx("rounded-md px-3 py-2 wrap-anywhere", tones[tone], className)}
      {...props}
    />
  );
}
