import { History, Send, Webhook } from "lucide-react";
import { api } from "~/api/client";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { Badge } from "~/ui/Badge";
import { deletion, type FormSpec, replaceSecret, showDetails, showSecret } from "~/ui/dialogs";
import { Checkbox, TextField } from "~/ui/forms";
import { ASIDE, RowName } from "~/ui/Table";
import { Collection, listOf } from "./Collection";
import { Deliveries } from "./Deliveries";

const showSigningSecret = ({ name, secret }: Resource["WebhookWithSecret"]) =>
  showSecret(name, { [t("Signing secret")]: secret });

const form = (webhook?: Resource["Webhook"]): FormSpec => ({
  title: webhook ? t("Edit webhook") : t("New webhook"),
  fields: (
    <>
      <TextField label={t("Name")} name="name" required defaultValue={webhook?.name} />
      <TextField label="URL" name="url" type="url" required defaultValue={webhook?.url} placeholder="https://" />
      <TextField
        label={t("Events")}
        name="events"
        defaultValue={webhook?.events.join(", ")}
        placeholder="issue.*, task.failed"
        hint={t("Leave it empty for all but agents' running output.")}
      />
      <Checkbox label={t("Enabled")} name="enabled" defaultChecked={webhook?.enabled ?? true} />
    </>
  ),
  save({ text, commas, checked }) {
    const body = { name: text("name"), url: text("url"), events: commas("events"), enabled: checked("enabled") };
    return webhook
      ? api.patch("/webhooks/{name}", { name: webhook.id, body })
      : api.post("/webhooks", { body }).then(showSigningSecret);
  },
});

function actionsOf({ id, name }: Resource["Webhook"]) {
  const showLog = () => showDetails(name, <Deliveries webhook={id} />);
  return [
    { label: t("Deliveries"), icon: <History />, run: showLog },
    {
      label: t("Send a test"),
      icon: <Send />,
      run: () => api.post("/webhooks/{name}/test", { name: id }).then(showLog),
    },
    replaceSecret(() => api.post("/webhooks/{name}/secret", { name: id }).then(showSigningSecret)),
  ];
}

export default function Webhooks() {
  return (
    <Collection
      title={t("Webhooks")}
      description={t("Signed requests to your own services when things happen here.")}
      list={listOf("webhooks", ["webhook"], (query) => api.get("/webhooks", { query }))}
      empty={{ icon: Webhook, title: t("No webhooks yet"), body: t("Create one with a URL, then send it a test.") }}
      columns={[
        {
          header: t("Name"),
          cell: ({ name, url, enabled }) => (
            <RowName icon={<Webhook />} name={name} detail={url}>
              {!enabled && <Badge>{t("Paused")}</Badge>}
            </RowName>
          ),
        },
        { header: t("Events"), className: ASIDE, cell: ({ events }) => events.join(", ") || t("All") },
      ]}
      create={form()}
      edit={form}
      actions={actionsOf}
      remove={({ id, name }) =>
        deletion(name, t("Nothing more is sent, and its log goes too."), () =>
          api.delete("/webhooks/{name}", { name: id }),
        )
      }
    />
  );
}
