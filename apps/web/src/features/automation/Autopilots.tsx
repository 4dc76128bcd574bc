import { CalendarClock, History, Pause, Play, Unplug, Webhook, Zap } from "lucide-react";
import { api } from "~/api/client";
import { useAgents, useProjects, useRepos } from "~/api/directory";
import type { Priority, Resource } from "~/api/resources";
import { ownsOrAdministers } from "~/api/viewer";
import { t } from "~/app/i18n";
import { PRIORITIES, priorityName } from "~/features/issues/facets";
import { Collection, listOf } from "~/features/settings/Collection";
import { Badge } from "~/ui/Badge";
import { deletion, type FormSpec, replaceSecret, showSecret } from "~/ui/dialogs";
import { byName, Choices, FieldRow } from "~/ui/fields";
import { Time } from "~/ui/formats";
import { Checkbox, SelectField, TextArea, TextField } from "~/ui/forms";
import { ASIDE, RowName } from "~/ui/Table";
import { RUNNING, RunStatus, showRuns } from "./Runs";
import { useSquads } from "./squadChoices";

type Autopilot = Resource["Autopilot"];

const recipientOf = (autopilot?: Autopilot) => autopilot?.squad ?? autopilot?.agent.name;

function Fields({ autopilot }: { autopilot?: Autopilot }) {
  const zone = autopilot?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  const repos = byName([...(autopilot?.repos ?? []), ...useRepos()]);
  return (
    <>
      <FieldRow>
        <TextField label={t("Name")} name="name" required defaultValue={autopilot?.name} />
        <SelectField
          label={t("Agent or squad")}
          name="agent"
          required
          options={byName([recipientOf(autopilot), ...useAgents(), ...useSquads()])}
        />
      </FieldRow>
      <TextArea label={t("What to do in each run")} name="prompt" required defaultValue={autopilot?.prompt} />
      <FieldRow>
        <TextField
          label={t("Schedule")}
          name="cron"
          className="font-mono text-xs"
          placeholder="0 9 * * MON-FRI"
          defaultValue={autopilot?.cron ?? ""}
          hint={t("Cron: minute, hour, day, month, weekday. Leave it empty to run only by hand or by webhook.")}
        />
        <SelectField
          label={t("Time zone")}
          name="timezone"
          defaultValue={zone}
          options={byName([zone, "UTC", ...Intl.supportedValuesOf("timeZone")])}
        />
      </FieldRow>
      <FieldRow>
        <SelectField
          label={t("Each run")}
          name="mode"
          defaultValue={autopilot?.mode}
          options={{ create_issue: t("Creates an issue"), run_only: t("Only runs") }}
        />
        <SelectField
          label={t("Priority")}
          name="priority"
          defaultValue={autopilot?.priority ?? "none"}
          options={Object.fromEntries(PRIORITIES.map((priority) => [priority, priorityName(priority)]))}
        />
        <SelectField
          label={t("Project")}
          name="project"
          defaultValue={autopilot?.project ?? ""}
          options={{ "": t("No project"), ...byName([autopilot?.project, ...useProjects()]) }}
        />
      </FieldRow>
      {Object.keys(repos).length > 0 && (
        <Choices label={t("Repositories")} name="repos" options={repos} defaultValue={autopilot?.repos} />
      )}
      <Checkbox
        label={t("Start a run even if the one before has not ended")}
        name="overlap"
        defaultChecked={autopilot?.overlap}
      />
    </>
  );
}

const form = (autopilot?: Autopilot): FormSpec => ({
  title: autopilot ? t("Edit autopilot") : t("New autopilot"),
  wide: true,
  fields: <Fields autopilot={autopilot} />,
  save({ text, optional, all, checked }) {
    const body = {
      name: text("name"),
      agent: text("agent"),
      prompt: text("prompt"),
      cron: optional("cron"),
      timezone: text("timezone"),
      mode: text<Autopilot["mode"]>("mode"),
      priority: text<Priority>("priority"),
      project: optional("project"),
      repos: all("repos"),
      overlap: checked("overlap"),
    };
    return autopilot
      ? api.patch("/autopilots/{name}", { name: autopilot.id, body })
      : api.post("/autopilots", { body });
  },
});

function actionsOf(autopilot: Autopilot) {
  const { id: name, paused, webhook_path } = autopilot;
  const show = () => showRuns(autopilot);
  const openWebhook = () =>
    api
      .post("/autopilots/{name}/webhook", { name })
      .then(({ url, secret }) => showSecret(autopilot.name, { URL: url, [t("Signing secret")]: secret }));
  const changes = [
    {
      label: paused ? t("Resume") : t("Pause"),
      icon: paused ? <Play /> : <Pause />,
      run: () => api.patch("/autopilots/{name}", { name, body: { paused: !paused } }),
    },
    webhook_path ? replaceSecret(openWebhook) : { label: t("Add a webhook"), icon: <Webhook />, run: openWebhook },
    !!webhook_path && {
      label: t("Close the webhook"),
      icon: <Unplug />,
      run: () => api.delete("/autopilots/{name}/webhook", { name }),
    },
  ];
  return [
    { label: t("Run now"), icon: <Zap />, run: () => api.post("/autopilots/{name}/runs", { name }).then(show) },
    { label: t("Runs"), icon: <History />, run: show },
    ...(ownsOrAdministers(autopilot) ? changes : []),
  ];
}

function Name(autopilot: Autopilot) {
  const { name, cron, timezone, paused, pause_reason, webhook_path } = autopilot;
  const detail = pause_reason ?? [recipientOf(autopilot), cron, cron && timezone].filter(Boolean).join(" · ");
  return (
    <RowName icon={<CalendarClock />} name={name} detail={detail}>
      {paused && <Badge tone={pause_reason ? "bad" : "neutral"}>{t("Paused")}</Badge>}
      {webhook_path && <Badge>Webhook</Badge>}
    </RowName>
  );
}

export default function Autopilots() {
  return (
    <Collection
      title={t("Autopilots")}
      description={t("Routine work that starts by a schedule, by a webhook or by hand.")}
      list={listOf("autopilots", RUNNING, (query) => api.get("/autopilots", { query }))}
      empty={{
        icon: CalendarClock,
        title: t("No autopilots yet"),
        body: t("Create one for a chore, such as updating dependencies each Monday."),
      }}
      columns={[
        { header: t("Name"), cell: (autopilot) => <Name {...autopilot} /> },
        { header: t("Last run"), className: ASIDE, cell: ({ last_run }) => last_run && <RunStatus {...last_run} /> },
        {
          header: t("Next run"),
          className: "whitespace-nowrap text-muted",
          cell: ({ next_at }) => next_at && <Time at={next_at} />,
        },
      ]}
      create={form()}
      edit={(autopilot) => ownsOrAdministers(autopilot) && form(autopilot)}
      actions={actionsOf}
      remove={(autopilot) =>
        ownsOrAdministers(autopilot) &&
        deletion(autopilot.name, t("Its history goes too. The issues and tasks of its runs stay."), () =>
          api.delete("/autopilots/{name}", { name: autopilot.id }),
        )
      }
    />
  );
}
