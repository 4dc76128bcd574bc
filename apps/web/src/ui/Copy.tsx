import { Copy } from "lucide-react";
import { t } from "~/app/i18n";
import { IconButton } from "./Button";
import { toast } from "./toasts";

/** `navigator.clipboard` is missing over plain HTTP, where many teams run Airside; the copy event is not. */
export function copy(text: string) {
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  toast(copied ? t("Copied") : text);
}

/** A command, link or token, with a button that copies it. */
export function CopyLine({ text }: { text: string }) {
  return (
    <div className="code flex items-start gap-2 py-1 pr-1">
      <code className="min-w-0 flex-1 py-1">{text}</code>
      <IconButton label={t("Copy")} onClick={() => copy(text)}>
        <Copy />
      </IconButton>
    </div>
  );
}
