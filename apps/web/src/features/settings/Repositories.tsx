import { Folder, FolderGit2 } from "lucide-react";
import { api } from "~/api/client";
import { useRepos } from "~/api/directory";
import type { Resource } from "~/api/resources";
import { ownsOrAdministers } from "~/api/viewer";
import { t } from "~/app/i18n";
import { CopyLine } from "~/ui/Copy";
import { ASIDE, RowName } from "~/ui/Table";
import { Collection } from "./Collection";
import { fileOf, newRepoForm, repoForm } from "./repoForm";

function sourceOf({ url, remote, path, paths, folder }: Resource["Repo"]) {
  const source = url ?? (paths.length === 1 ? path : (remote ?? path));
  const clones = paths.length ? t("{{number}} clones", { number: paths.length }) : t("No clone yet");
  return [folder, source, !url && paths.length !== 1 && clones].filter(Boolean).join(" · ");
}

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
          cell: (repo) => (
            <RowName icon={repo.url ? <FolderGit2 /> : <Folder />} name={repo.name} detail={sourceOf(repo)} />
          ),
        },
        {
          header: t("Checks"),
          className: ASIDE,
          cell: (repo) => (
            <code className="line-clamp-1 text-xs wrap-anywhere">
              {(repo.checks.length ? repo.checks : fileOf(repo).checks)?.join(" · ")}
            </code>
          ),
        },
        { header: t("Owner"), className: ASIDE, cell: ({ owner }) => owner.name },
      ]}
      create={newRepoForm()}
      edit={repoForm}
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
