import { useQuery } from "@tanstack/react-query";
import { MessageSquare } from "lucide-react";
import { useRef, useState } from "react";
import { api, everyRow } from "~/api/client";
import type { Issue } from "~/api/resources";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { uploadTo } from "~/features/issues/attachments";
import { Button } from "~/ui/Button";
import { Composer } from "~/ui/Composer";
import { Failed } from "~/ui/Page";
import { postComment, useComments } from "./comments";
import { Happening, sentenceOf } from "./Happening";
import { Thread } from "./Thread";

const FIRST_SHOWN = 60;

/** What people and agents said and did, in one order. */
export function Timeline({ issue }: { issue: Issue }) {
  const { key, delegate } = issue;
  const field = useRef<HTMLTextAreaElement>(null);
  const [most, setMost] = useState(location.hash ? Number.POSITIVE_INFINITY : FIRST_SHOWN);
  const { rows, error, refetch } = useComments(key);
  const { data: happenings = [] } = useQuery({
    queryKey: ["timeline", key],
    queryFn: () => everyRow((query) => api.get("/issues/{key}/timeline", { key, query })),
    meta: { refreshOn: ["issue", "task", "attachment"], issue: key },
  });
  useCommands([
    {
      group: t("Issue"),
      label: t("Write a comment"),
      icon: <MessageSquare />,
      keys: ["r"],
      run: () => field.current?.focus(),
    },
  ]);

  const byParent = Map.groupBy(rows, (comment) => comment.parent_id);
  const entries = [
    ...happenings.filter(sentenceOf).map((happening) => ({
      at: happening.at,
      node: <Happening key={happening.id} happening={happening} />,
    })),
    ...(byParent.get(null) ?? [])
      .filter((first) => !first.deleted || byParent.has(first.id))
      .map((first) => ({
        at: first.created_at,
        node: <Thread key={first.id} first={first} replies={byParent.get(first.id) ?? []} />,
      })),
  ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const listens = delegate && !["backlog", "done", "cancelled"].includes(issue.category);

  return (
    <section aria-label={t("Timeline")} className="flex flex-col gap-3 border-t pt-5">
      <h2 className="text-base font-semibold">{t("Timeline")}</h2>
      {error && <Failed error={error} retry={refetch} />}
      {entries.length > most && <Button onClick={() => setMost(most + 200)}>{t("Show earlier entries")}</Button>}
      <ol className="flex flex-col gap-1">{entries.slice(-most).map((entry) => entry.node)}</ol>
      <Composer
        ref={field}
        draft={`comment:${key}`}
        label={t("Write a comment")}
        submit={t("Send the comment")}
        hint={
          listens ? t("{{name}} will read this", { name: delegate.name }) : t("Type @ to mention a member or an agent")
        }
        upload={uploadTo(key)}
        onSend={(body) => postComment(key, body)}
      />
    </section>
  );
}
