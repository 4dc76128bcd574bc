import { Tag } from "lucide-react";
import { api } from "~/api/client";
import { useLabels } from "~/api/directory";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { Dot } from "~/ui/Badge";
import type { FormSpec } from "~/ui/dialogs";
import { deletion } from "~/ui/dialogs";
import { TextField } from "~/ui/forms";
import { RowName } from "~/ui/Table";
import { Collection } from "./Collection";

const form = (label?: Resource["Label"]): FormSpec => ({
  title: label ? t("Edit label") : t("New label"),
  fields: (
    <div className="grid grid-cols-[1fr_4rem] gap-4">
      <TextField label={t("Name")} name="name" required defaultValue={label?.name} />
      <TextField
        label={t("Colour")}
        name="color"
        type="color"
        className="h-8"
        defaultValue={label?.color ?? "#4465e0"}
      />
    </div>
  ),
  save({ text }) {
    const body = { name: text("name"), color: text("color") };
    return label ? api.patch("/labels/{name}", { name: label.id, body }) : api.post("/labels", { body });
  },
});

export default function Labels() {
  return (
    <Collection
      title={t("Labels")}
      description={t("Labels sort issues across statuses and projects.")}
      list={useLabels.options}
      empty={{ icon: Tag, title: t("No labels yet"), body: t("Create one here, or press L on any issue.") }}
      columns={[{ header: t("Name"), cell: ({ name, color }) => <RowName icon={<Dot color={color} />} name={name} /> }]}
      create={form()}
      edit={form}
      remove={({ id, name }) =>
        deletion(name, t("It is taken off every issue."), () => api.delete("/labels/{name}", { name: id }))
      }
    />
  );
}
