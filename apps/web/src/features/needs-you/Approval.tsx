import { useMutation, useQuery } from "@tanstack/react-query";
import { api } from "~/api/client";
import { refresh } from "~/api/queries";
import type { Resource } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { Button } from "~/ui/Button";
import { Dialog, showDialog } from "~/ui/Dialog";
import { Loaded } from "~/ui/Page";

type Task = Resource["Task"];
type Part = Resource["ApprovalPart"];

/** A field that is not listed is shown by its own name. */
function labelOf(field: string) {
  const labels: Record<string, string> = {
    "issue.title": t("Title"),
    "issue.body": t("Description"),
    "issue.status": t("Status"),
    "issue.base_branch": t("Base branch"),
    "issue.labels.name": t("Label"),
    "parent.title": t("Title of the parent issue"),
    "parent.body": t("Description of the parent issue"),
    "session.title": t("Title"),
    "comments.body": t("Comment"),
    "prompts.body": t("Message to the agent"),
    "prompts.question.question": t("The question that it answers"),
    "history.body": t("Earlier in this session"),
    "attachments.name": t("Attachment"),
    "project.notes": t("Project notes"),
    "workspace.name": t("Workspace"),
    "workspace.guidance": t("Workspace guidance"),
    "squad.instructions": t("Squad instructions"),
    "skills.name": t("Skill"),
    "choices.repo": t("Choice of repository"),
    "repos.name": t("Repository"),
    "repos.url": t("Repository URL. The commands in its files, such as airside.toml, run too"),
    "repos.setup": t("Setup command"),
    "repos.checks": t("Check command"),
    "secrets.secrets": t("Secret variables"),
    "work.work": t("Work from another machine"),
  };
  return labels[field.replace(/^wanted\.(?=\w+\.)/, "").replace(/^wanted\./, "issue.")] ?? field;
}

const isName = ({ field }: Part) => /(sponsor|author|members)\.name$|\.uploader$/.test(field);

/** Plain text and whole, since Markdown can hide words that a model still reads. */
function Text({ part }: { part: Part }) {
  return (
    <li className="px-3 py-2">
      <p className="flex flex-wrap gap-x-2 text-xs wrap-anywhere text-muted">
        <span className="font-medium text-soft">{labelOf(part.field)}</span>
        {part.of && <span>{part.of}</span>}
        {part.author && <span>{t("by {{name}}", { name: part.author })}</span>}
        {part.url && (
          <a href={part.url} target="_blank" rel="noreferrer" className="underline">
            {t("Open its content")}
          </a>
        )}
      </p>
      <pre className="font-mono text-xs whitespace-pre-wrap wrap-anywhere">{part.text}</pre>
    </li>
  );
}

/** Shows all that a task would bring to a private machine, and lets its owner approve exactly that. */
export function Approval({ task, onAnswered }: { task: Task; onAnswered?: () => void }) {
  // It never reloads by itself, so the text cannot change between reading and clicking.
  const query = useQuery({
    queryKey: ["approval", task.id],
    queryFn: () => api.get("/tasks/{id}/approval", { id: task.id }),
    staleTime: Infinity,
    gcTime: 0,
  });
  const answering = useMutation({
    mutationFn: ({ verdict, digest }: { verdict: "approve" | "decline"; digest: string }) =>
      api.post(`/tasks/{id}/${verdict}`, { id: task.id, body: { digest } }),
    onSuccess: onAnswered,
    onSettled: () => refresh("needs-you").then(() => refresh("approval", task.id)),
  });
  return (
    <Loaded query={query}>
      {({ machine, owner, digest, parts }) => {
        const isMine = owner.id === viewer.member.id;
        const texts = parts.filter((part) => !isName(part));
        const names = [...new Set(parts.filter(isName).map((part) => part.text))];
        const words = { name: task.acting_for.name, owner: owner.name, machine };
        return (
          <>
            <p className="wrap-anywhere text-soft">
              {!isMine
                ? t("This waits for {{owner}}, whose machine {{machine}} is private.", words)
                : task.acting_for.id === owner.id
                  ? t("This would bring text that you did not write to your private machine {{machine}}.", words)
                  : t("{{name}} wants this to run on your private machine {{machine}}.", words)}
            </p>
            {parts.length > 0 && (
              <ul aria-label={t("To approve")} className="divide-y rounded-lg border">
                {texts.map((part, place) => (
                  <Text key={place} part={part} />
                ))}
                {names.length > 0 && (
                  <li className="px-3 py-2 text-xs wrap-anywhere text-muted">
                    {t("Names: {{names}}", { names: names.join(", ") })}
                  </li>
                )}
              </ul>
            )}
            {isMine && (
              <div className="flex justify-end gap-1.5">
                <Button disabled={answering.isPending} onClick={() => answering.mutate({ verdict: "decline", digest })}>
                  {t("Deny")}
                </Button>
                <Button
                  variant="primary"
                  disabled={answering.isPending}
                  onClick={() => answering.mutate({ verdict: "approve", digest })}
                >
                  {t("Allow on my machine")}
                </Button>
              </div>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

export function ApprovalButton({ task }: { task: Task }) {
  const show = () =>
    showDialog((close) => (
      <Dialog wide title={task.title} onClose={close}>
        <Approval task={task} onAnswered={close} />
      </Dialog>
    ));
  return <Button onClick={show}>{t("See what waits")}</Button>;
}
