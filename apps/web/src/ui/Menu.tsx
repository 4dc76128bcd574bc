import { Menu as Base } from "@base-ui/react/menu";
import { Popover as BasePopover } from "@base-ui/react/popover";
import clsx from "clsx";
import { Ellipsis } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import { t } from "~/app/i18n";
import { iconButtonClass } from "./Button";
import { Keys } from "./keys";

export interface MenuItem {
  label: string;
  icon?: ReactNode;
  keys?: string[];
  danger?: boolean;
  run: () => void;
}

type Align = "start" | "end";

/** Falsy items are left out. With no trigger it is a "…" button. */
export function Menu({
  items,
  trigger,
  label = t("More actions"),
  align = "end",
}: {
  items: (MenuItem | false | null | undefined)[];
  trigger?: ReactElement;
  label?: string;
  align?: Align;
}) {
  return (
    <Base.Root>
      {trigger ? (
        <Base.Trigger render={trigger} />
      ) : (
        <Base.Trigger aria-label={label} className={iconButtonClass}>
          <Ellipsis />
        </Base.Trigger>
      )}
      <Base.Portal>
        <Base.Positioner align={align} sideOffset={4}>
          <Base.Popup className="floating max-h-(--available-height) min-w-48 overflow-y-auto p-1">
            {items.map(
              (item) =>
                item && (
                  <Base.Item
                    key={item.label}
                    onClick={item.run}
                    className={clsx("option", item.danger ? "text-bad" : "[&>.lucide]:text-muted")}
                  >
                    {item.icon}
                    <span className="flex-1">{item.label}</span>
                    {item.keys?.[0] && <Keys keys={item.keys[0]} className="ml-4" />}
                  </Base.Item>
                ),
            )}
          </Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  );
}

interface PopoverProps {
  label: string;
  trigger: ReactElement;
  align?: Align;
  children: (close: () => void) => ReactNode;
}

export type Anchor = Pick<Element, "getBoundingClientRect">;

function Panel({
  label,
  align = "start",
  anchor,
  children,
}: {
  label: string;
  align?: Align;
  anchor?: Anchor;
  children: ReactNode;
}) {
  return (
    <BasePopover.Portal>
      <BasePopover.Positioner anchor={anchor} align={align} sideOffset={4}>
        <BasePopover.Popup aria-label={label} className="floating flex max-h-(--available-height) w-72 flex-col">
          {children}
        </BasePopover.Popup>
      </BasePopover.Positioner>
    </BasePopover.Portal>
  );
}

export function Popover({ trigger, children, ...panel }: PopoverProps) {
  const [open, setOpen] = useState(false);
  return (
    <BasePopover.Root modal open={open} onOpenChange={setOpen}>
      <BasePopover.Trigger render={trigger} />
      <Panel {...panel}>{children(() => setOpen(false))}</Panel>
    </BasePopover.Root>
  );
}

/** Open for as long as it is rendered. A row of a long list uses it, to spare itself a popover of its own. */
export function AnchoredPopover({
  onClose,
  ...panel
}: {
  label: string;
  anchor: Anchor;
  onClose: () => void;
  children: ReactNode;
}) {
  return (
    <BasePopover.Root open onOpenChange={onClose}>
      <Panel {...panel} />
    </BasePopover.Root>
  );
}
