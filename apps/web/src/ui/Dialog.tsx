import { Dialog as Base } from "@base-ui/react/dialog";
import clsx from "clsx";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { t } from "~/app/i18n";
import { createStore } from "~/app/store";
import { iconButtonClass } from "./Button";

interface DialogProps {
  title: string;
  onClose: () => void;
  /** Leaves out the heading and the padding; the title then only names the dialog. */
  bare?: boolean;
  wide?: boolean;
  /** A stray click outside leaves it open, since closing would lose something. */
  firm?: boolean;
  children: ReactNode;
}

/** Open for as long as it is rendered. The focus starts on its first field and returns to where it was. */
export function Dialog({ title, onClose, bare, wide, firm, children }: DialogProps) {
  return (
    <Base.Root open disablePointerDismissal={firm} onOpenChange={onClose}>
      <Base.Portal>
        <Base.Backdrop className="fixed inset-0 bg-scrim" />
        <Base.Popup
          aria-label={title}
          className={clsx(
            "floating fixed inset-x-2 top-[6dvh] mx-auto flex max-h-[86dvh] flex-col overflow-y-auto rounded-xl md:top-[13dvh] md:max-h-[80dvh]",
            wide ? "max-w-180" : "max-w-140",
            !bare && "scroll-pb-16 gap-4 p-5",
          )}
        >
          {!bare && <h2 className="pr-8 text-base font-semibold wrap-anywhere">{title}</h2>}
          {children}
          {!bare && (
            <Base.Close aria-label={t("Close")} className={clsx(iconButtonClass, "absolute top-4 right-4")}>
              <X />
            </Base.Close>
          )}
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}

const shown = createStore<{ id: number; content: ReactNode } | null>(null);
let opened = 0;

/** Shows one dialog from anywhere, such as a command, in place of the last one shown this way. */
export function showDialog(render: (close: () => void) => ReactNode) {
  const id = ++opened;
  shown.set({ id, content: render(() => shown.get()?.id === id && shown.set(null)) });
}

export function DialogHost() {
  const dialog = shown.useValue();
  return dialog && <div key={dialog.id}>{dialog.content}</div>;
}
