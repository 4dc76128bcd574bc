import { Network } from "lucide-react";
import { api } from "~/api/client";
import { useActors, useAgents } from "~/api/directory";
import type { Resource } from "~/api/resources";
import { ownsOrAdministers } from "~/api/viewer";
import { t } from "~/app/i18n";
import { Collection } from "~/features/settings/Collection";
import type { FormSpec } from "~/ui/dialogs";
import { deletion } from "~/ui/dialogs";
import { byId, Choices, FieldRow } from "~/ui/fields";
import { SelectField, TextArea, TextField } from "~/ui/forms";
import { ASIDE, RowName } from "~/ui/Table";
import { squads } from "./squadChoices";

type Squad = Resource["Squad"];

function Fields({ squad }: { squad?: Squad }) {
  const held = squad?.members ?? [];
  return (
    <>
      <FieldRow>
        <TextField label={t("Name")} name="name" required defaultValue={squad?.name} />
        <SelectField label={t("Leader")} name="leader" required options={byId([squad?.leader, ...useAgents()])} />
      </FieldRow>
      <Choices
        label={t("Members")}
        name="members"
        options={byId([...held, ...useActors()])}
        defaultValue={held.map(({ id }) => id)}
      />
      <TextArea
        label={t("Instructions")}
        name="instructions"
        defaultValue={squad?.instructions}
        hint={t("For the leader: who is good at what, and how to split work.")}
      />
    </>
  );
}

const form = (squad?: Squad): FormSpec => ({
  title: squad ? t("Edit squad") : t("New squad"),
  fields: <Fields squad={squad} />,
  save({ text, all }) {
    const body = {
      name: text("name"),
      leader: text("leader"),
      members: all("members"),
      instructions: text("instructions"),
    };
    return squad ? api.patch("/squads/{name}", { name: squad.id, body }) : api.post("/squads", { body });
  },
});

export default function Squads() {
  return (
    <Collection
      title={t("Squads")}
      description={t("Work given to a squad goes to its leader, who splits it among the members.")}
      list={squads}
      empty={{ icon: Network, title: t("No squads yet"), body: t("Create one with an agent to lead it.") }}
      columns={[
        {
          header: t("Name"),
          cell: ({ name, instructions }) => <RowName icon={<Network />} name={name} detail={instructions} />,
        },
        { header: t("Leader"), className: "text-muted md:whitespace-nowrap", cell: ({ leader }) => leader.name },
        { header: t("Members"), className: ASIDE, cell: ({ members }) => members.map(({ name }) => name).join(", ") },
      ]}
      create={form()}
      edit={(squad) => ownsOrAdministers(squad) && form(squad)}
      remove={(squad) =>
        ownsOrAdministers(squad) &&
        deletion(squad.name, t("Its leader keeps the issues that it has."), () =>
          api.delete("/squads/{name}", { name: squad.id }),
        )
      }
    />
  );
}
