import { Tooltip } from "@base-ui/react/tooltip";
import clsx from "clsx";
import type { ComponentProps, ReactNode } from "react";
import { Keys } from "./keys";

const variants = {
  primary: "bg-accent-fill text-white shadow-card hover:brightness-110",
  secondary: "border border-edge bg-raised text-ink shadow-card hover:bg-hover",
  ghost:
    "text-soft hover:bg-pressed hover:text-ink aria-pressed:bg-pressed aria-pressed:text-ink data-popup-open:bg-pressed",
  danger: "border border-edge bg-raised text-bad shadow-card hover:bg-bad-wash",
};

/** For a link that should look like a button. */
export function buttonClass(variant: keyof typeof variants = "secondary") {
  return clsx(
    "inline-flex h-7 shrink-0 items-center justify-center gap-1.5 rounded-md px-2.5 text-xs font-medium whitespace-nowrap select-none",
    "disabled:pointer-events-none disabled:opacity-50 pointer-coarse:h-9 [&>.lucide]:size-3.5",
    variant === "primary" && "outline-offset-1",
    variants[variant],
  );
}

type ButtonProps = ComponentProps<"button"> & { variant?: keyof typeof variants };

export function Button({ variant, className, ...props }: ButtonProps) {
  return <button type="button" className={clsx(buttonClass(variant), className)} {...props} />;
}

export const iconButtonClass =
  "inline-flex size-7 shrink-0 items-center justify-center rounded-md text-muted hover:bg-pressed hover:text-ink disabled:opacity-40 aria-expanded:bg-pressed aria-pressed:bg-pressed aria-pressed:text-ink pointer-coarse:size-9";

type IconButtonProps = ComponentProps<"button"> & { label: string; keys?: string; children: ReactNode };

export function IconButton({ label, keys, className, ...props }: IconButtonProps) {
  return (
    <Tooltip.Root>
      <Tooltip.Trigger
        render={<button type="button" aria-label={label} className={clsx(iconButtonClass, className)} {...props} />}
      />
      <Tooltip.Portal>
        <Tooltip.Positioner side="bottom" sideOffset={6}>
          <Tooltip.Popup className="floating flex items-center gap-2 px-2 py-1 text-xs">
            {label}
            {keys && <Keys keys={keys} />}
          </Tooltip.Popup>
        </Tooltip.Positioner>
      </Tooltip.Portal>
    </Tooltip.Root>
  );
}
