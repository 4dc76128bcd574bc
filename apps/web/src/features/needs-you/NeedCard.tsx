import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api } from "~/api/client";
import { optimistic } from "~/api/queries";
import type { Resource, Session } from "~/api/resources";
import { Contributed, contributions } from "~/app/features";
import { t } from "~/app/i18n";
import { postComment } from "~/features/issue/comments";
import { saveIssue } from "~/features/issues/replica";
import { SessionCost } from "~/features/sessions/Conversation";
import { answer, FailureText, Question, RetryButton } from "~/features/sessions/Question";
import { BranchName } from "~/features/sessions/SessionPanel";
import { hrefOf } from "~/features/sessions/state";
import { ActorName } from "~/ui/Avatar";
import { Badge, type Tone } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { Composer } from "~/ui/Composer";
import { Time } from "~/ui/formats";
import { Markdown } from "~/ui/Markdown";
import { Approval } from "./Approval";

type Need = Resource["Need"];

export const keyOf = ({ kind, issue, session, machine, note }: Need) =>
  [kind, issue?.id, session?.id, machine?.id, note?.id].join("/");

/** Takes the need off the page at once. */
const settle = (need: Need, request: () => Promise<unknown>) =>
  optimistic<Need[]>(["needs-you"], (needs) => needs.filter((other) => keyOf(other) !== keyOf(need)), request);

const SUMMARY = 700;

function Outcome({ session }: { session: Session }) {
  const response = session.latest?.type === "response" ? session.latest.body : "";
  return (
    <>
      {response && (
        <Markdown
          text={response.length > SUMMARY ? `${response.slice(0, SUMMARY)}…` : response}
          className="text-soft"
        />
      )}
      <div className="flex items-center gap-3 empty:hidden">
        {session.branches.map(({ repo, name }) => (
          <BranchName key={repo} name={name} />
        ))}
        <SessionCost session={session} />
      </div>
    </>
  );
}

interface Parts {
  badge: [Tone, string];
  body?: ReactNode;
  buttons?: ReactNode;
  reply?: { label: string; send: (text: string) => Promise<unknown> } | null;
}

function partsOf(need: Need): Parts {
  const { issue, session, task, note } = need;
  const stop = (id: string) => () => settle(need, () => api.post("/tasks/{id}/stop", { id }));
  const comment = (label: string) => issue && { label, send: (text: string) => postComment(issue.key, text) };
  const said = (text: string) => <p className="wrap-anywhere text-soft">{text}</p>;
  const question = session?.question;
  switch (need.kind) {
    case "question":
      return {
        badge: ["warn", question?.signal === "approval" ? t("Approval") : t("Question")],
        body: question && <Question key={question.seq} question={question} />,
        reply:
          question && question.signal !== "approval"
            ? { label: t("Answer"), send: (text) => answer(question, text) }
            : null,
      };
    case "approval":
      return {
        badge: ["warn", t("Approval")],
        body: task && <Approval task={task} />,
      };
    case "review":
      return {
        badge: ["good", t("Review")],
        body: session && <Outcome session={session} />,
        reply: comment(t("Ask for changes")),
        buttons: issue && (
          <Button onClick={() => settle(need, () => saveIssue(issue, { status: "done", category: "done" }))}>
            <Check />
            {t("Mark as done")}
          </Button>
        ),
      };
    case "failure":
      return {
        badge: ["bad", t("Failed")],
        body: task?.failure && <FailureText failure={task.failure} />,
        reply: comment(t("Tell the agent what to do")),
        buttons: task && (
          <>
            <Button variant="ghost" onClick={stop(task.id)}>
              {t("Dismiss")}
            </Button>
            <RetryButton task={task} />
          </>
        ),
      };
    case "stranded":
      return {
        badge: ["warn", t("No machine")],
        body: task?.failure && <FailureText failure={task.failure} />,
        buttons: task && <Button onClick={stop(task.id)}>{t("Stop")}</Button>,
      };
    case "machine_offline":
      return {
        badge: ["bad", t("Offline")],
        body: said(t("This machine has unfinished work. Wake it, or start its daemon again.")),
      };
    case "loop":
      return {
        badge: ["warn", t("Paused")],
        body: said(t("Agents kept waking each other, so they were paused. A comment from you lets them go on.")),
        reply: comment(t("Write a comment")),
      };
    case "note":
      return {
        badge: ["neutral", t("Proposed note")],
        body: note && said(note.body),
        buttons: note && (
          <>
            <Button
              variant="ghost"
              onClick={() => settle(need, () => api.delete("/note-proposals/{id}", { id: note.id }))}
            >
              {t("Dismiss")}
            </Button>
            <Button onClick={() => settle(need, () => api.post("/note-proposals/{id}/accept", { id: note.id }))}>
              <Check />
              {t("Add to the project's notes")}
            </Button>
          </>
        ),
      };
  }
}

export function NeedCard({ need }: { need: Need }) {
  const { issue, session, machine, note, since } = need;
  const actor = session?.agent ?? note?.author;
  const { badge, body, buttons, reply } = partsOf(need);
  const title = issue?.title ?? session?.title ?? machine?.name ?? note?.project;
  const href = issue ? `/issues/${issue.key}` : session ? hrefOf(session) : note ? "/projects" : "/fleet";
  return (
    <article data-need aria-label={title} className="card has-[h2_a:focus-visible]:border-accent">
      <div className="flex flex-col gap-2.5 px-4 py-3">
        <header className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
          <Badge tone={badge[0]}>{badge[1]}</Badge>
          <h2 className="min-w-0 max-md:order-last max-md:w-full md:flex-1">
            <Link href={href} className="flex scroll-my-32 gap-2 outline-none hover:underline">
              {issue && <span className="shrink-0 text-muted">{issue.key}</span>}
              <span className="line-clamp-2 font-medium wrap-anywhere">{title}</span>
            </Link>
          </h2>
          {actor && <ActorName actor={actor} className="text-xs" />}
          <Time at={since} className="ml-auto text-xs whitespace-nowrap text-muted" />
        </header>
        {body}
        <Contributed parts={contributions("needPanels")} props={{ need }} />
      </div>
      {(reply || buttons) && (
        <footer className="flex items-end justify-end border-t">
          {reply && (
            <div className="min-w-0 flex-1">
              <Composer slim enterSends draft={`need:${keyOf(need)}`} label={reply.label} onSend={reply.send} />
            </div>
          )}
          {buttons && <div className="flex gap-1.5 p-1.5">{buttons}</div>}
        </footer>
      )}
    </article>
  );
}
