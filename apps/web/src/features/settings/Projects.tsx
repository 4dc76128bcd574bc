import { Box } from "lucide-react";
import { useProjects } from "~/api/directory";
import { t } from "~/app/i18n";
import { projectDeletion, projectForm } from "~/features/projects/form";
import { ASIDE, RowName } from "~/ui/Table";
import { Collection } from "./Collection";

export default function Projects() {
  return (
    <Collection
      title={t("Projects")}
      description={t("A project groups issues, and gives agents its notes and repositories.")}
      list={useProjects.options}
      empty={{ icon: Box, title: t("No projects yet"), body: t("Create one for each product or goal.") }}
      columns={[
        { header: t("Name"), cell: ({ name, notes }) => <RowName icon={<Box />} name={name} detail={notes} /> },
        { header: t("Lead"), className: "text-muted md:whitespace-nowrap", cell: ({ lead }) => lead?.name },
        { header: t("Repositories"), className: ASIDE, cell: ({ repos }) => repos.join(", ") },
      ]}
      create={projectForm()}
      edit={projectForm}
      remove={projectDeletion}
    />
  );
}
