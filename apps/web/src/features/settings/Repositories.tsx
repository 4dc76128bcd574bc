import { Folder, FolderGit2 } from "lucide-react";
import { api } from "~/api/client";
import { useRepos } from "~/api/directory";
import type { Resource } from "~/api/resources";
import { ownsOrAdministers } from "~/api/viewer";
import { t } from "~/app/i18n";
import { CopyLine } from "~/ui/Copy";
import type { FormSpec } from "~/ui/dialogs";
import { Lines } from "~/ui/fields";
import { Checkbox, TextField } from "~/ui/forms";
import { ASIDE, RowName } from "~/ui/Table";
import { Collection } from "./Collection";

const form = (repo?: Resource["Repo"]): FormSpec => ({
  title: repo ? t("Edit repository") : t("Add repository"),
  fields: (
    <>
      {!repo && (
        <TextField
          label={t("Git URL")}
          name="url"
          required
          placeholder="git@example.com:team/app.git"
          hint={t("Each machine clones it with its own git credentials.")}
        />
      )}
      <TextField label={t("Name")} name="name" defaultValue={repo?.name} placeholder={t("The end of its URL")} />
      <TextField
        label={t("Setup command")}
        name="setup"
        className="font-mono text-xs"
        defaultValue={repo?.setup ?? ""}
        hint={t("Runs in each new worktree, such as npm ci.")}
      />
      <Lines
        label={t("Checks")}
        name="checks"
        lines={repo?.checks}
        hint={t("Commands that the agent's work must pass, one to a line.")}
      />
      <Lines
        label={t("Ignored files to copy")}
        name="copy"
        lines={repo?.copy_ignored}
        hint={t("Such as .env, one to a line.")}
      />
      {!repo?.path && (
        <Checkbox
          label={t("Push checkpoints")}
          name="checkpoints"
          defaultChecked={repo?.checkpoints ?? true}
          hint={t("Work in progress goes to the remote, so that it can move between machines.")}
        />
      )}
    </>
  ),
  save({ text, optional, lines, checked }) {
    const body = {
      name: text("name") || undefined,
      setup: optional("setup"),
      checks: lines("checks"),
      copy_ignored: lines("copy"),
      checkpoints: repo?.path ? undefined : checked("checkpoints"),
    };
    return repo
      ? api.patch("/repos/{name}", { name: repo.id, body })
      : api.post("/repos", { body: { ...body, url: text("url") } });
  },
});

export default function Repositories() {
  return (
    <Collection
      title={t("Repositories")}
      description={t("The code that agents work on, each task on a branch of its own.")}
      list={useRepos.options}
      empty={{
        icon: FolderGit2,
        title: t("No repositories yet"),
        body: t("Add one by its URL, or a folder with the line below."),
      }}
      columns={[
        {
          header: t("Name"),
          cell: ({ name, url, path }) => (
            <RowName icon={url ? <FolderGit2 /> : <Folder />} name={name} detail={url ?? path} />
          ),
        },
        {
          header: t("Checks"),
          className: ASIDE,
          cell: ({ checks }) => <code className="line-clamp-1 text-xs wrap-anywhere">{checks.join(" · ")}</code>,
        },
        { header: t("Owner"), className: ASIDE, cell: ({ owner }) => owner.name },
      ]}
      create={form()}
      edit={(repo) => ownsOrAdministers(repo) && form(repo)}
      remove={(repo) =>
        ownsOrAdministers(repo) && {
          action: t("Remove"),
          title: t("Remove “{{name}}”?", { name: repo.name }),
          body: t("Its files and branches stay where they are."),
          run: () => api.delete("/repos/{name}", { name: repo.id }),
        }
      }
    >
      <p className="mt-3 text-muted">
        {t("For a checkout on your machine, run this inside it. Agents work in a copy and never write to your folder.")}
      </p>
      <CopyLine text="airside repo add ." />
    </Collection>
  );
}
