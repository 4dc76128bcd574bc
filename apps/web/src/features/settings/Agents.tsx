import { Archive, ArchiveRestore, Bot, Lock } from "lucide-react";
import { api } from "~/api/client";
import type { Resource } from "~/api/resources";
import { ownsOrAdministers } from "~/api/viewer";
import { t } from "~/app/i18n";
import { Avatar } from "~/ui/Avatar";
import { Badge, type Tone } from "~/ui/Badge";
import { ASIDE, RowName } from "~/ui/Table";
import { agentForm } from "./agentForm";
import { Collection, listOf } from "./Collection";

type Agent = Resource["Agent"];

const setArchived = ({ id }: Agent, archived: boolean) => api.patch("/agents/{name}", { name: id, body: { archived } });

function Status({ status, archived }: Agent) {
  const states: Record<Agent["status"], [Tone, string]> = {
    idle: ["good", t("Idle")],
    working: ["agent", t("Working")],
    blocked: ["warn", t("Needs an answer")],
    offline: ["neutral", t("Offline")],
  };
  const [tone, label] = states[status];
  return archived ? <Badge>{t("Archived")}</Badge> : <Badge tone={tone}>{label}</Badge>;
}

export default function Agents() {
  return (
    <Collection
      title={t("Agents")}
      description={t("An agent is a CLI with a name, instructions and skills.")}
      list={listOf("agents", ["agent", "machine", "task"], (page) =>
        api.get("/agents", { query: { ...page, archived: true } }),
      )}
      empty={{ icon: Bot, title: t("No agents yet"), body: t("Create one, then press D on an issue to delegate it.") }}
      columns={[
        {
          header: t("Name"),
          cell: (agent) => (
            <RowName icon={<Avatar actor={agent} size={24} />} name={agent.name} detail={agent.instructions}>
              {agent.private && (
                <Badge>
                  <Lock />
                  {t("Private")}
                </Badge>
              )}
            </RowName>
          ),
        },
        {
          header: t("Runtime"),
          className: ASIDE,
          cell: ({ runtime, model }) => [runtime, model].filter(Boolean).join(" · "),
        },
        { header: t("Owner"), className: ASIDE, cell: ({ owner }) => owner.name },
        { header: t("Status"), cell: (agent) => <Status {...agent} /> },
      ]}
      create={agentForm()}
      edit={(agent) => ownsOrAdministers(agent) && agentForm(agent)}
      actions={(agent) => [
        agent.archived &&
          ownsOrAdministers(agent) && {
            label: t("Restore"),
            icon: <ArchiveRestore />,
            run: () => setArchived(agent, false),
          },
      ]}
      remove={(agent) =>
        !agent.archived &&
        ownsOrAdministers(agent) && {
          action: t("Archive"),
          icon: <Archive />,
          title: t("Archive “{{name}}”?", { name: agent.name }),
          body: t("Its tasks stop, and it takes no more. You can restore it."),
          run: () => setArchived(agent, true),
        }
      }
    />
  );
}
