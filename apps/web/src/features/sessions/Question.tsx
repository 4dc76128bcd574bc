import { useMutation } from "@tanstack/react-query";
import { ExternalLink, RotateCw } from "lucide-react";
import { api } from "~/api/client";
import { refresh } from "~/api/queries";
import type { Activity, Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { Button, buttonClass } from "~/ui/Button";
import { Markdown, safeUrl } from "~/ui/Markdown";
import { Output } from "./Lines";

/** Names the question, so that an answer never lands on a later one that this member has not seen. */
export async function answer({ session_id: id, seq }: Activity, body: string) {
  await api.post("/sessions/{id}/prompts", { id, body: { body, answers: seq } });
  refresh("prompts", id);
}

/** What the agent asks, with a button for each answer that it offers. */
export function Question({ question }: { question: Activity }) {
  const answering = useMutation({ mutationFn: (text: string) => answer(question, text) });
  const { signal, options, input, url } = question;
  const signIn = signal === "auth" && url && safeUrl(url);
  const offered: [label: string, text: string][] =
    signal === "approval"
      ? [
          [t("Allow"), "allow"],
          [t("Deny"), "deny"],
        ]
      : signal === "auth"
        ? [[t("I have signed in"), t("I have signed in")]]
        : (options ?? []).map((option) => [option, option]);
  return (
    <div className="flex flex-col gap-2.5">
      <Markdown text={question.body} className="font-medium" />
      {signal === "approval" && input != null && <Output value={input} />}
      <div className="flex flex-wrap gap-1.5 empty:hidden">
        {signIn && (
          <a href={signIn.href} target="_blank" rel="noreferrer" className={buttonClass("primary")}>
            <ExternalLink />
            {t("Sign in at {{host}}", { host: signIn.host })}
          </a>
        )}
        {offered.map(([label, text], index) => (
          <Button
            key={text}
            variant={signal === "approval" && !index ? "primary" : "secondary"}
            disabled={answering.isPending || answering.isSuccess}
            onClick={() => answering.mutate(text)}
            className="h-auto! min-h-7 max-w-full py-1 text-left whitespace-normal! wrap-anywhere pointer-coarse:min-h-9"
          >
            {label}
          </Button>
        ))}
      </div>
    </div>
  );
}

export function RetryButton({ task }: { task: Resource["Task"] }) {
  const retrying = useMutation({ mutationFn: () => api.post("/tasks/{id}/retry", { id: task.id }) });
  return (
    <Button disabled={retrying.isPending} onClick={() => retrying.mutate()}>
      <RotateCw />
      {t("Retry")}
    </Button>
  );
}

export function FailureText({ failure }: { failure: NonNullable<Resource["Task"]["failure"]> }) {
  return (
    <div className="min-w-0 flex-1 wrap-anywhere">
      <p className="line-clamp-6 font-medium whitespace-pre-wrap">{failure.message}</p>
      <Markdown text={failure.next_step} className="text-soft" />
    </div>
  );
}
