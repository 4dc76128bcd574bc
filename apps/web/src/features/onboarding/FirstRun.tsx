import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { api } from "~/api/client";
import { useAgents, useAssignables, useMachines, useRepos } from "~/api/directory";
import { refresh } from "~/api/queries";
import type { Resource } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { useStored } from "~/app/store";
import { createIssue } from "~/features/issues/NewIssue";
import { Button, buttonClass } from "~/ui/Button";
import { CopyLine } from "~/ui/Copy";
import { byId, byName } from "~/ui/fields";
import type { Values } from "~/ui/forms";
import { Form, SelectField, TextField } from "~/ui/forms";
import { StatusIcon } from "~/ui/icons";

const SCRIPTED = "scripted";

/** Shown until a task has finished in the workspace, or the member hides it. */
export function useFirstRun() {
  const [hidden, hide] = useStored(`first-run-hidden:${viewer.member.id}`, false);
  const { data: tasks } = useQuery({
    queryKey: ["first-tasks"],
    queryFn: async () => (await api.get("/tasks", { query: { limit: 20 } })).items,
    enabled: (query) => !hidden && !isUnderWay(query.state.data),
    meta: { refreshOn: ["task"] },
  });
  return { shown: !hidden && tasks !== undefined && !isUnderWay(tasks), task: tasks?.[0], hide: () => hide(true) };
}

const isUnderWay = (tasks: Resource["Task"][] = []) =>
  tasks.length >= 20 || tasks.some((task) => task.outcome === "completed");

function AddMachine() {
  const [token, setToken] = useState<string>();
  if (token)
    return (
      <>
        <p className="text-muted">{t("Run this on that machine. This page moves on once it connects.")}</p>
        <CopyLine text={`airside daemon run --url ${location.origin} --token ${token}`} />
      </>
    );
  const add = async ({ text }: Values) =>
    setToken((await api.post("/machines", { body: { name: text("name") } })).token);
  return (
    <Form submit={t("Add machine")} onSubmit={add}>
      <TextField
        label={t("Machine name")}
        name="name"
        required
        placeholder="laptop"
        hint={t("Agents run on your own machines, with the CLIs that you are signed in to there.")}
      />
    </Form>
  );
}

function AddAgent({ kinds }: { kinds: string[] }) {
  async function add({ text }: Values) {
    const runtime = text("runtime");
    await api.post("/agents", { body: { name: text("name") || runtime, runtime } });
    await Promise.all([refresh("agents"), refresh("assignables")]);
  }
  const real = kinds.filter((kind) => kind !== SCRIPTED);
  const options = {
    ...byName(real),
    [SCRIPTED]: t("Scripted (a stand-in with no model)"),
  };
  return (
    <Form submit={t("Create agent")} onSubmit={add}>
      {!real.length && (
        <p className="text-muted">
          {t(
            "No agent CLI was found. Install one, such as Claude Code or Codex, or try the loop with the scripted agent.",
          )}
        </p>
      )}
      <div className="grid gap-3 md:grid-cols-2">
        <SelectField label={t("Runtime")} name="runtime" options={options} />
        <TextField label={t("Agent name")} name="name" placeholder={t("Named after its runtime")} />
      </div>
    </Form>
  );
}

function AddRepo({ onSkip }: { onSkip: () => void }) {
  async function add({ text }: Values) {
    await api.post("/repos", { body: { url: text("url") } });
    await refresh("repos");
  }
  return (
    <>
      <p className="text-muted">
        {t("For a checkout on your machine, run this inside it. Agents work in a copy and never write to your folder.")}
      </p>
      <CopyLine text="airside repo add ." />
      <Form submit={t("Add repository")} cancel={t("Use an empty folder")} onSubmit={add} onCancel={onSkip}>
        <TextField label={t("Or a git URL")} name="url" required placeholder="git@example.com:team/app.git" />
      </Form>
    </>
  );
}

function FirstIssue() {
  const [, navigate] = useLocation();
  const candidates = useAssignables().filter(({ actor }) => actor.type === "agent");
  const agents = candidates.flatMap(({ actor, refusal }) => (refusal ? [] : actor));
  if (!agents.length) return <p className="text-muted">{candidates[0]?.refusal}</p>;
  async function create({ text }: Values) {
    const issue = await createIssue(text("title"), {
      delegate: agents.find(({ id }) => id === text("agent")),
    });
    navigate(`/issues/${issue.key}`);
  }
  return (
    <Form submit={t("Create and delegate")} onSubmit={create}>
      <div className="grid gap-3 md:grid-cols-[1fr_10rem]">
        <TextField
          label={t("What should it do?")}
          name="title"
          required
          defaultValue={t("Write a short guide to running the tests")}
        />
        <SelectField label={t("Agent")} name="agent" required options={byId(agents)} />
      </div>
    </Form>
  );
}

export function FirstRun({ task, hide }: ReturnType<typeof useFirstRun>) {
  const machines = useMachines().filter((machine) => machine.online);
  const agents = useAgents().filter((agent) => !agent.archived);
  const repos = useRepos();
  const [noRepo, setNoRepo] = useState(false);
  const names = (rows: { name: string }[]) => rows.map((row) => row.name).join(", ");
  const kinds = [
    ...new Set(
      machines
        .flatMap((machine) => machine.runtimes)
        .filter(({ state }) => state !== "broken")
        .map(({ kind }) => kind),
    ),
  ];

  const steps: [title: string, result: string | null | undefined, form: ReactNode][] = [
    [t("Connect a machine"), names(machines), <AddMachine key="machine" />],
    [t("Create an agent"), names(agents), <AddAgent key="agent" kinds={kinds} />],
    [
      t("Add a repository"),
      names(repos) || (noRepo || task ? t("An empty folder") : null),
      <AddRepo key="repo" onSkip={() => setNoRepo(true)} />,
    ],
    [t("Delegate an issue"), task?.title, <FirstIssue key="issue" />],
    [
      t("Watch it work, then review its branch"),
      null,
      <Link key="watch" href={`/sessions/${task?.session_id}`} className={clsx(buttonClass("primary"), "self-start")}>
        {t("Open the session")}
      </Link>,
    ],
  ];
  const current = steps.findIndex(([, result]) => !result);

  return (
    <section aria-label={t("Get started")} className="flex flex-col gap-4">
      <div className="flex items-start gap-4">
        <div className="flex-1">
          <h2 className="text-xl font-semibold tracking-tight">{t("Hand your first issue to an agent")}</h2>
          <p className="mt-1 text-base text-muted">
            {t("It works on a branch of its own while you watch, and asks when it is unsure.")}
          </p>
        </div>
        <Button variant="ghost" onClick={hide}>
          {t("Hide")}
        </Button>
      </div>
      <ol className="card divide-y">
        {steps.map(([title, result, form], index) => (
          <li key={title} aria-current={index === current ? "step" : undefined} className="px-4">
            <p className={clsx("flex h-12 items-center gap-3 font-medium", index !== current && "text-muted")}>
              <StatusIcon category={result ? "done" : index === current ? "in_progress" : "todo"} />
              <span className="shrink-0">{title}</span>
              <span className="ml-auto truncate font-normal">{result}</span>
            </p>
            {index === current && <div className="flex flex-col gap-3 pb-4 md:pl-7">{form}</div>}
          </li>
        ))}
      </ol>
    </section>
  );
}
