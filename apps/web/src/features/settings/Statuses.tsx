import { api } from "~/api/client";
import { useStatuses } from "~/api/directory";
import type { Resource, StatusCategory } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { statusName } from "~/features/issues/facets";
import { Badge } from "~/ui/Badge";
import type { FormSpec } from "~/ui/dialogs";
import { deletion } from "~/ui/dialogs";
import { SelectField, TextField } from "~/ui/forms";
import { StatusIcon } from "~/ui/icons";
import { RowName } from "~/ui/Table";
import { Collection } from "./Collection";

type Status = Resource["Status"];

const mayChange = ({ built_in }: Status) => viewer.isAdmin && !built_in;

export default function Statuses() {
  const categories = Object.fromEntries(useStatuses().map(({ category }) => [category, statusName(category)]));
  const form = (status?: Status): FormSpec => ({
    title: status ? t("Edit status") : t("New status"),
    fields: (
      <>
        <TextField label={t("Name")} name="name" required defaultValue={status?.name} />
        <SelectField
          label={t("Behaves as")}
          name="category"
          options={categories}
          disabled={!!status}
          defaultValue={status?.category ?? "in_progress"}
        />
      </>
    ),
    save: ({ text }) =>
      status
        ? api.patch("/statuses/{name}", { name: status.name, body: { name: text("name") } })
        : api.post("/statuses", { body: { name: text("name"), category: text<StatusCategory>("category") } }),
  });
  return (
    <Collection
      title={t("Statuses")}
      description={t("The board's columns. Each of your own behaves as a built-in one.")}
      list={useStatuses.options}
      columns={[
        {
          header: t("Name"),
          cell: ({ name, category, built_in }) => (
            <RowName icon={<StatusIcon category={category} />} name={built_in ? statusName(name) : name}>
              {built_in && <Badge>{t("Built in")}</Badge>}
            </RowName>
          ),
        },
        { header: t("Behaves as"), className: "text-muted", cell: ({ category }) => statusName(category) },
      ]}
      create={viewer.isAdmin && form()}
      edit={(status) => mayChange(status) && form(status)}
      remove={(status) =>
        mayChange(status) &&
        deletion(status.name, t("Its issues move to {{status}}.", { status: statusName(status.category) }), () =>
          api.delete("/statuses/{name}", { name: status.name }),
        )
      }
    />
  );
}
