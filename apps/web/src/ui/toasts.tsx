import { Toast } from "@base-ui/react/toast";
import { CircleAlert, CircleCheck, X } from "lucide-react";
import { t } from "~/app/i18n";
import { buttonClass, iconButtonClass } from "./Button";

const manager = Toast.createToastManager();

export function toast(title: string, action?: { label: string; run: () => void }) {
  manager.add({ title, actionProps: action && { children: action.label, onClick: action.run } });
}

export function toastError(error: unknown, title = t("That did not work")) {
  manager.add({
    title,
    description: error instanceof Error ? error.message : String(error),
    type: "error",
    timeout: 9000,
  });
}

function ToastList() {
  return Toast.useToastManager().toasts.map((item) => (
    <Toast.Root
      key={item.id}
      toast={item}
      className="floating flex items-start gap-2.5 py-2 pr-2 pl-3 data-limited:hidden"
    >
      {item.type === "error" ? (
        <CircleAlert className="mt-1.5 text-bad" />
      ) : (
        <CircleCheck className="mt-1.5 text-good" />
      )}
      <div className="min-w-0 flex-1 py-1 wrap-anywhere">
        <Toast.Title className="font-medium" />
        <Toast.Description className="text-muted" />
      </div>
      <Toast.Action className={buttonClass("ghost")} />
      <Toast.Close aria-label={t("Close")} aria-hidden={false} className={iconButtonClass}>
        <X />
      </Toast.Close>
    </Toast.Root>
  ));
}

export function Toasts() {
  return (
    <Toast.Provider toastManager={manager}>
      <Toast.Portal>
        <Toast.Viewport
          aria-label={t("Messages")}
          className="fixed bottom-18 left-4 z-50 flex w-88 max-w-[calc(100vw-2rem)] flex-col-reverse gap-2 md:bottom-4"
        >
          <ToastList />
        </Toast.Viewport>
      </Toast.Portal>
    </Toast.Provider>
  );
}
