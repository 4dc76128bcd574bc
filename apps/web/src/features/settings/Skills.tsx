import { BookOpen, Download, History } from "lucide-react";
import { api, workspaceUrl } from "~/api/client";
import type { Resource } from "~/api/resources";
import { ownsOrAdministers } from "~/api/viewer";
import { t } from "~/app/i18n";
import { Badge } from "~/ui/Badge";
import { iconButtonClass } from "~/ui/Button";
import { deletion, type FormSpec, showDetails } from "~/ui/dialogs";
import { Time } from "~/ui/formats";
import { TextField } from "~/ui/forms";
import { ASIDE, RowName } from "~/ui/Table";
import { toast } from "~/ui/toasts";
import { Collection, listOf } from "./Collection";
import { Log } from "./Log";

type Skill = Resource["Skill"];

export const skillList = listOf("skills", ["skill", "agent"], (query) => api.get("/skills", { query }));

const upload = (): FormSpec => ({
  title: t("Upload skills"),
  submit: t("Upload"),
  fields: (
    <TextField
      label={t("Zip archive")}
      name="archive"
      type="file"
      accept=".zip"
      required
      className="text-muted file:mr-3 file:font-medium file:text-accent"
      hint={t("One or more folders that each have a SKILL.md. A known name becomes a new version.")}
    />
  ),
  async save({ file }) {
    const { items } = await api.post("/skills", { body: file("archive") });
    toast(items.map(({ name, version }) => `${name} v${version}`).join(", "));
  },
});

function Versions({ id: name }: Skill) {
  return (
    <Log
      label={t("Versions")}
      queryKey={["skills", name]}
      page={(query) => api.get("/skills/{name}/versions", { name, query })}
      rowKey={({ version }) => version}
      columns={[
        {
          header: t("Version"),
          cell: ({ version, description }) => <RowName name={`v${version}`} detail={description} />,
        },
        {
          header: t("Files"),
          className: ASIDE,
          cell: ({ files }) => <span title={files.join("\n")}>{files.length}</span>,
        },
        { header: t("Author"), className: ASIDE, cell: ({ author }) => author.name },
        { header: t("Created"), className: ASIDE, cell: ({ created_at }) => <Time at={created_at} /> },
        {
          cell: ({ version }) => (
            <a
              href={`${workspaceUrl()}/skills/${name}/versions/${version}`}
              aria-label={t("Download version {{version}}", { version })}
              className={iconButtonClass}
            >
              <Download />
            </a>
          ),
        },
      ]}
    />
  );
}

const holdersOf = ({ agents, version: latest }: Skill) =>
  agents.map(({ name, version }) => (version === latest ? name : `${name} (v${version})`)).join(", ");

export default function Skills() {
  return (
    <Collection
      title={t("Skills")}
      description={t("Instructions and files that you give to an agent in its settings.")}
      list={skillList}
      empty={{ icon: BookOpen, title: t("No skills yet"), body: t("Zip a folder that has a SKILL.md, and upload it.") }}
      columns={[
        {
          header: t("Name"),
          cell: ({ name, description, version }) => (
            <RowName icon={<BookOpen />} name={name} detail={description}>
              <Badge>v{version}</Badge>
            </RowName>
          ),
        },
        { header: t("Agents"), className: ASIDE, cell: holdersOf },
        { header: t("Last updated"), className: ASIDE, cell: ({ updated_at }) => <Time at={updated_at} /> },
      ]}
      create={upload()}
      actions={(skill) => [
        { label: t("Versions"), icon: <History />, run: () => showDetails(skill.name, <Versions {...skill} />) },
      ]}
      remove={(skill) =>
        ownsOrAdministers(skill) &&
        deletion(skill.name, t("Every version goes, and its agents lose it."), () =>
          api.delete("/skills/{name}", { name: skill.id }),
        )
      }
    />
  );
}
