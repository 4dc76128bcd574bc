import { useQuery } from "@tanstack/react-query";
import { File, Image, X } from "lucide-react";
import { api, everyRow } from "~/api/client";
import { refresh } from "~/api/queries";
import type { Issue, Resource } from "~/api/resources";
import { language, t } from "~/app/i18n";
import { isPicture } from "~/features/issues/attachments";
import { IconButton } from "~/ui/Button";
import { deletion, showConfirmation } from "~/ui/dialogs";

type Attachment = Resource["Attachment"];

const bytes = new Intl.NumberFormat(language, {
  notation: "compact",
  style: "unit",
  unit: "byte",
  unitDisplay: "narrow",
});

export function Attachments({ issue: { key } }: { issue: Issue }) {
  const queryKey = ["attachments", key];
  const { data: attachments } = useQuery({
    queryKey,
    queryFn: () => everyRow((query) => api.get("/issues/{key}/attachments", { key, query })),
    meta: { refreshOn: ["attachment"], issue: key },
  });

  const remove = ({ id, name }: Attachment) =>
    showConfirmation(
      deletion(name, t("Links to it will stop working."), () => api.delete("/attachments/{id}", { id })),
      () => refresh(...queryKey),
    );

  if (!attachments?.length) return null;
  return (
    <ul aria-label={t("Attachments")} className="flex flex-wrap gap-1.5">
      {attachments.map((attachment) => (
        <li key={attachment.id} className="card flex max-w-full items-center rounded-md text-xs">
          <a
            href={attachment.url}
            target="_blank"
            rel="noreferrer"
            className="flex h-7 min-w-0 items-center gap-1.5 pl-2 [&>svg]:size-3.5 [&>svg]:text-muted"
          >
            {isPicture(attachment) ? <Image /> : <File />}
            <span className="truncate font-medium">{attachment.name}</span>
            <span className="text-muted">{bytes.format(attachment.size)}</span>
          </a>
          <IconButton label={t("Delete “{{name}}”", { name: attachment.name })} onClick={() => remove(attachment)}>
            <X className="size-3" />
          </IconButton>
        </li>
      ))}
    </ul>
  );
}
