import { Box } from "lucide-react";
import { api } from "~/api/client";
import { useActors, useProjects, useRepos } from "~/api/directory";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { SelectField, TextArea, TextField } from "~/ui/forms";
import { ASIDE, Collection, RowName } from "./Collection";
import type { FormSpec } from "./dialogs";
import { byId, byName, Choices, FieldRow } from "./fields";

type Project = Resource["Project"];

function Fields({ project }: { project?: Project }) {
  const members = useActors().filter(({ type }) => type === "member");
  const held = project?.repos ?? [];
  return (
    <>
      <FieldRow>
        <TextField label={t("Name")} name="name" required defaultValue={project?.name} />
        <SelectField
          label={t("Lead")}
          name="lead"
          defaultValue={project?.lead?.id}
          options={{ "": t("Nobody"), ...byId([project?.lead, ...members]) }}
        />
      </FieldRow>
      <TextArea
        label={t("Notes")}
        name="notes"
        defaultValue={project?.notes}
        hint={t("Every agent that works on the project's issues is given these.")}
      />
      <Choices
        label={t("Repositories")}
        name="repos"
        options={byName([...held, ...useRepos().map(({ name }) => name)])}
        defaultValue={held}
      />
    </>
  );
}

export const projectForm = (project?: Project): FormSpec => ({
  title: project ? t("Edit project") : t("New project"),
  fields: <Fields project={project} />,
  save({ text, optional, all }) {
    const body = { name: text("name"), notes: text("notes"), lead: optional("lead"), repos: all("repos") };
    return project ? api.patch("/projects/{name}", { name: project.id, body }) : api.post("/projects", { body });
  },
});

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
      remove={({ id, name }) => ({
        action: t("Delete"),
        title: t("Delete “{{name}}”?", { name }),
        body: t("Its issues stay, with no project."),
        run: () => api.delete("/projects/{name}", { name: id }),
      })}
    />
  );
}
