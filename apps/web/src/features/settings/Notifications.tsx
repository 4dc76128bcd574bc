import { useMutation, useQuery } from "@tanstack/react-query";
import { api } from "~/api/client";
import { optimistic, refresh } from "~/api/queries";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { pushIsPossible, usePush } from "~/features/needs-you/push";
import { Button } from "~/ui/Button";
import { showDetails, showForm } from "~/ui/dialogs";
import { TextField } from "~/ui/forms";
import { Loaded, Section } from "~/ui/Page";
import { Table } from "~/ui/Table";
import { toast } from "~/ui/toasts";
import { Deliveries } from "./Deliveries";
import { Setting } from "./Panel";

type Settings = Resource["Notifications"];
type NoticeType = Settings["email"][number];
type Channel = "email" | "push" | "apprise";

const noticeNames = (): Record<NoticeType, string> => ({
  question: t("An agent asks a question"),
  approval: t("Something needs your approval"),
  needs_person: t("Agents have paused for a person"),
  task_completed: t("A task finishes"),
  task_failed: t("A task fails"),
  task_parked: t("A task pauses for an answer"),
  task_cancelled: t("A task is stopped"),
  task_stranded: t("A task has no machine"),
  assigned: t("You are assigned an issue"),
  mentioned: t("You are mentioned"),
  comment: t("Someone comments"),
  status: t("An issue changes status"),
  notice: t("Other notices, and tests"),
});

const setApprise = (apprise_url: string | null) =>
  api.patch("/notifications", { body: { apprise_url } }).then(() => refresh("notifications"));

const askForApprise = () =>
  showForm({
    title: "Apprise",
    fields: (
      <TextField
        label={t("Apprise URL")}
        name="url"
        required
        autoComplete="off"
        placeholder="ntfys://ntfy.example.com/topic"
        hint={t("It is stored encrypted, and not shown again.")}
      />
    ),
    save: ({ text }) => setApprise(text("url")),
  });

function Channels({ email_address, apprise_service }: Settings) {
  const { subscription, toggle } = usePush();
  const removal = useMutation({ mutationFn: () => setApprise(null) });
  const pushState = subscription ? t("On for this device.") : t("Off for this device.");
  return (
    <div className="card divide-y">
      <Setting
        name={t("Email")}
        detail={email_address ?? t("Needs an email in your profile, and AIRSIDE_SMTP_URL on the server.")}
      />
      <Setting
        name={t("Push")}
        detail={pushIsPossible ? pushState : t("Browsers offer push only over HTTPS or on localhost.")}
      >
        {pushIsPossible && (
          <Button disabled={toggle.isPending} onClick={() => toggle.mutate()}>
            {subscription ? t("Turn off") : t("Notify this device")}
          </Button>
        )}
      </Setting>
      <Setting name="Apprise" detail={apprise_service ?? t("Slack, Telegram, ntfy and many more, each by one URL.")}>
        {apprise_service && <Button onClick={() => removal.mutate()}>{t("Remove")}</Button>}
        <Button onClick={askForApprise}>{apprise_service ? t("Replace") : t("Set up")}</Button>
      </Setting>
    </div>
  );
}

function Matrix(settings: Settings) {
  const names = noticeNames();
  const column = (channel: Channel, header: string) => ({
    header,
    className: "w-0 text-center md:w-24",
    cell: (type: NoticeType) => (
      <input
        type="checkbox"
        className="size-4 align-middle"
        aria-label={`${header}: ${names[type]}`}
        checked={settings[channel].includes(type)}
        onChange={({ target }) => {
          const others = settings[channel].filter((other) => other !== type);
          const body = { [channel]: target.checked ? [...others, type] : others };
          optimistic<Settings>(
            ["notifications"],
            (old) => ({ ...old, ...body }),
            () => api.patch("/notifications", { body }),
          );
        }}
      />
    ),
  });
  return (
    <Table
      label={t("What to send")}
      rows={Object.keys(names) as NoticeType[]}
      rowKey={(type) => type}
      columns={[
        { header: t("When"), cell: (type) => names[type] },
        column("email", t("Email")),
        column("push", t("Push")),
        column("apprise", "Apprise"),
      ]}
    />
  );
}

export default function Notifications() {
  const test = useMutation({
    mutationFn: () => api.post("/notifications/test"),
    onSuccess: () => toast(t("A test notice is on its way")),
  });
  return (
    <Loaded query={useQuery({ queryKey: ["notifications"], queryFn: () => api.get("/notifications") })}>
      {(settings) => (
        <>
          <Section
            title={t("Notifications")}
            description={t("Everything reaches your inbox. These reach you when you are away.")}
          >
            <Channels {...settings} />
            <div className="flex gap-2">
              <Button onClick={() => test.mutate()}>{t("Send a test")}</Button>
              <Button variant="ghost" onClick={() => showDetails(t("Deliveries"), <Deliveries />)}>
                {t("Deliveries")}
              </Button>
            </div>
          </Section>
          <Section title={t("What to send")}>
            <Matrix {...settings} />
          </Section>
        </>
      )}
    </Loaded>
  );
}
