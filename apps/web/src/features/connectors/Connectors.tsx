import { useQuery } from "@tanstack/react-query";
import { History, KeyRound, Link2, Plug, PlugZap, Unlink, Webhook } from "lucide-react";
import { api } from "~/api/client";
import type { Resource } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { Badge } from "~/ui/Badge";
import { CopyLine } from "~/ui/Copy";
import { deletion, showDetails, showSecret } from "~/ui/dialogs";
import { ASIDE, RowName } from "~/ui/Table";
import { toast } from "~/ui/toasts";
import { Collection, listOf } from "../settings/Collection";
import { form } from "./form";
import { showTriggers } from "./Triggers";

type Connector = Resource["Connector"];

async function test(name: string) {
  const { ok, message } = await api.post("/connectors/{name}/test", { name });
  if (!ok) throw new Error(message);
  toast(message);
}

function adminActions({ id: name, name: title, oauth, webhook_url }: Connector) {
  return [
    { label: t("Trigger log"), icon: <History />, run: () => showTriggers(title, name) },
    { label: t("Test the connection"), icon: <PlugZap />, run: () => test(name) },
    oauth && {
      label: t("Grant access"),
      icon: <KeyRound />,
      run: () => api.post("/connectors/{name}/authorize", { name }).then(({ url }) => location.assign(url)),
    },
    webhook_url !== null && {
      label: t("Webhook address"),
      icon: <Webhook />,
      run: () => showDetails(t("Webhook address"), <CopyLine text={webhook_url} />),
    },
  ];
}

function linking({ id: name, name: title, identities }: Connector) {
  if (identities.some(({ member }) => member.id === viewer.member.id)) {
    const run = () => api.delete("/connectors/{name}/identities/{member}", { name, member: "me" });
    return { label: t("Unlink my account"), icon: <Unlink />, run };
  }
  const show = ({ message }: Resource["IdentityCode"]) =>
    showSecret(title, { [t("Say this to Airside there within 15 minutes")]: message });
  const run = () => api.post("/connectors/{name}/identities", { name }).then(show);
  return { label: t("Link my account"), icon: <Link2 />, run };
}

function Health({ health, problems }: Connector) {
  const labels = { ok: t("Healthy"), failing: t("Failing"), paused: t("Paused") };
  const tones = { ok: "good", failing: "bad", paused: undefined } as const;
  return (
    <div className="flex flex-col items-start gap-0.5 text-xs wrap-anywhere text-muted">
      <Badge tone={tones[health]}>{labels[health]}</Badge>
      {problems.join(" ")}
    </div>
  );
}

export default function Connectors() {
  const kinds = useQuery({ queryKey: ["connector-kinds"], queryFn: () => api.get("/connector-kinds") }).data?.items;
  // The feed does not tell of health.
  const list = {
    ...listOf("connectors", ["connector"], (query) => api.get("/connectors", { query })),
    refetchInterval: 5000,
  };
  const editable = viewer.isAdmin && kinds;
  const titleOf = (kind: string) => kinds?.find((each) => each.kind === kind)?.title;
  return (
    <Collection
      title={t("Connectors")}
      description={t("Take requests from where your team already is, and send the results back there.")}
      list={list}
      empty={{ icon: Plug, title: t("No connectors yet"), body: t("An admin can connect a forge, Linear or a chat.") }}
      columns={[
        { header: t("Name"), cell: ({ name, kind }) => <RowName icon={<Plug />} name={name} detail={titleOf(kind)} /> },
        { header: t("Agent"), className: ASIDE, cell: ({ agent }) => agent.name },
        { header: t("Status"), cell: (connector) => <Health {...connector} /> },
      ]}
      create={editable ? form(editable) : false}
      edit={(connector) => (editable ? form(editable, connector) : false)}
      actions={(connector) => [...(viewer.isAdmin ? adminActions(connector) : []), linking(connector)]}
      remove={({ id, name }) =>
        viewer.isAdmin &&
        deletion(name, t("Its log goes too, and its issues stay."), () =>
          api.delete("/connectors/{name}", { name: id }),
        )
      }
    />
  );
}
