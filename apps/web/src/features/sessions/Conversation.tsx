import { useMutation, useQuery } from "@tanstack/react-query";
import { Clock, Code, Copy, FileText, Square, SquareTerminal } from "lucide-react";
import { useRef } from "react";
import { api, everyRow } from "~/api/client";
import { refresh } from "~/api/queries";
import type { Session } from "~/api/resources";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { ApprovalButton } from "~/features/needs-you/Approval";
import { Button } from "~/ui/Button";
import { Composer } from "~/ui/Composer";
import { copy } from "~/ui/Copy";
import { Dialog, showDialog } from "~/ui/Dialog";
import { formatCost, formatCount } from "~/ui/formats";
import { Menu, type MenuItem } from "~/ui/Menu";
import { Loaded } from "~/ui/Page";
import { Hosts } from "./Hosts";
import { Output } from "./Lines";
import { Plan } from "./Plan";
import { answer, FailureText, Question, RetryButton } from "./Question";
import { isLive } from "./replica";
import { Transcript } from "./Transcript";

function Given({ task, close }: { task: string; close: () => void }) {
  const attempts = useQuery({
    queryKey: ["attempts", task],
    queryFn: () => everyRow((query) => api.get("/tasks/{id}/attempts", { id: task, query })),
    staleTime: 0,
  });
  return (
    <Dialog wide title={t("What the agent was given")} onClose={close}>
      <Loaded query={attempts}>
        {(rows) =>
          rows.length ? (
            rows.map(({ number, machine, given }) => (
              <section key={number} className="flex flex-col gap-1.5 [&>pre]:max-h-[55dvh]">
                <h3 className="text-xs text-muted">{t("Attempt {{number}} on {{machine}}", { number, machine })}</h3>
                <Output value={given} />
              </section>
            ))
          ) : (
            <p className="text-muted">{t("Nothing yet: the task has not started.")}</p>
          )
        }
      </Loaded>
    </Dialog>
  );
}

export function SessionCost({ session: { usage } }: { session: Session }) {
  const tokens = usage.input_tokens + usage.output_tokens;
  return (
    tokens > 0 && (
      <span className="text-xs whitespace-nowrap text-muted tabular-nums">
        {formatCost(usage.cost_ticks)} · {t("{{count}} tokens", { count: formatCount(tokens) })}
      </span>
    )
  );
}

/** Stop, and the session's menu. */
export function SessionActions({ session, extra = [] }: { session: Session; extra?: MenuItem[] }) {
  const { task, worktree, id } = session;
  const stopping = useMutation({ mutationFn: (id: string) => api.post("/tasks/{id}/stop", { id }) });
  const stop = task &&
    (isLive(session) || session.question) && {
      label: t("Stop the agent"),
      icon: <Square />,
      keys: ["shift+s"],
      run: () => stopping.mutate(task.id),
    };
  const openIn = (name: string, scheme: string) =>
    worktree && {
      label: t("Open the worktree in {{editor}}", { editor: name }),
      icon: <Code />,
      run: () => location.assign(`${scheme}://file${worktree.path.split("/").map(encodeURIComponent).join("/")}`),
    };
  const items = [
    ...extra,
    task && {
      label: t("Show what the agent was given"),
      icon: <FileText />,
      run: () => showDialog((close) => <Given task={task.id} close={close} />),
    },
    openIn("VS Code", "vscode"),
    openIn("Cursor", "cursor"),
    worktree && {
      label: t("Copy the worktree's path on {{machine}}", { machine: worktree.machine }),
      icon: <Copy />,
      run: () => copy(worktree.path),
    },
    worktree && {
      label: t("Copy the command to take over"),
      icon: <SquareTerminal />,
      run: () => copy(`airside session takeover ${id}`),
    },
  ];
  useCommands([stop, ...items].flatMap((item) => (item ? { ...item, group: t("Session") } : [])));
  return (
    <>
      {stop && (
        <Button disabled={stopping.isPending} onClick={stop.run}>
          <Square className="size-2.5! fill-current" />
          {t("Stop")}
        </Button>
      )}
      <Menu label={t("Session actions")} items={items} />
    </>
  );
}

/** Why nothing is happening, and the way on. */
function Standstill({ session }: { session: Session }) {
  const { task, question, state, pending_prompts } = session;
  if (question)
    return (
      <section
        aria-label={t("Question")}
        className="max-h-[40dvh] overflow-y-auto rounded-lg border border-warn/30 bg-warn-wash p-3"
      >
        <Question key={question.seq} question={question} />
      </section>
    );
  if (!task) return null;
  if (task.waiting_for)
    return (
      <div className="flex items-center gap-2 px-1 text-xs text-muted">
        <Clock className="size-3.5" />
        <span className="flex-1">{t("Waiting for {{what}}", { what: task.waiting_for })}</span>
        {task.waiting_for.startsWith("approval") && <ApprovalButton task={task} />}
      </div>
    );
  if (state === "error" && task.failure)
    return (
      <div className="flex items-start gap-3 rounded-lg border border-bad/30 bg-bad-wash p-3">
        <FailureText failure={task.failure} />
        <RetryButton task={task} />
      </div>
    );
  return (
    task.outcome === "stopped" && (
      <div className="flex items-center gap-2 px-1 text-xs text-muted">
        <span className="flex-1">
          {pending_prompts ? t("Stopped, with messages that it has not read.") : t("Stopped. The work so far is kept.")}
        </span>
        <RetryButton task={task} />
      </div>
    )
  );
}

/** A session's plan and activities, and the box that steers it. */
export function Conversation({ session, autoFocus }: { session: Session; autoFocus?: boolean }) {
  const { id, agent, question } = session;
  const field = useRef<HTMLTextAreaElement>(null);
  useCommands([
    {
      group: t("Session"),
      label: t("Write to the agent"),
      keys: ["w"],
      icon: <SquareTerminal />,
      run: () => field.current?.focus(),
    },
  ]);

  async function send(body: string) {
    if (question) return answer(question, body);
    await api.post("/sessions/{id}/prompts", { id, body: { body } });
    refresh("prompts", id);
  }

  const name = agent.name;
  const placeholder = question
    ? t("Answer {{name}}…", { name })
    : isLive(session)
      ? t("Steer {{name}} while it works…", { name })
      : t("Write to {{name}}…", { name });
  return (
    <>
      <Plan steps={session.plan} />
      <Transcript key={id} session={session} />
      <div className="mx-auto flex w-full max-w-198 shrink-0 flex-col gap-2 px-3 pt-1 pb-3">
        <Hosts session={session} />
        <Standstill session={session} />
        <Composer
          ref={field}
          draft={`session:${id}`}
          label={t("Write to the agent")}
          placeholder={placeholder}
          enterSends
          autoFocus={autoFocus}
          onSend={send}
        />
      </div>
    </>
  );
}
