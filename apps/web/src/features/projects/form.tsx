import { api } from "~/api/client";
import { useActors, useRepos } from "~/api/directory";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import type { FormSpec } from "~/ui/dialogs";
import { deletion } from "~/ui/dialogs";
import { byId, byName, Choices, FieldRow } from "~/ui/fields";
import { SelectField, TextArea, TextField } from "~/ui/forms";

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
      <Choices label={t("Repositories")} name="repos" options={byName([...held, ...useRepos()])} defaultValue={held} />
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

export const projectDeletion = ({ id, name }: Project) =>
  deletion(name, t("Its issues stay, with no project."), () => api.delete("/projects/{name}", { name: id }));
