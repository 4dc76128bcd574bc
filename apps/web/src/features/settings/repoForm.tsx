import { X } from "lucide-react";
import { useState } from "react";
import { api } from "~/api/client";
import { useRepos } from "~/api/directory";
import { queries } from "~/api/queries";
import type { Resource } from "~/api/resources";
import { ownsOrAdministers, viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { IconButton } from "~/ui/Button";
import type { FormSpec } from "~/ui/dialogs";
import { FieldGroup, FieldRow, Lines } from "~/ui/fields";
import { Checkbox, TextField, type Values } from "~/ui/forms";
import { Secrets, secretChanges } from "./Secrets";

type Repo = Resource["Repo"];

/** What the repository's airside.toml set when a CLI last read it. */
export const fileOf = (repo?: Repo) => repo?.paths.find(({ file }) => file)?.file ?? {};

const ownSecrets = (repo: Repo) =>
  repo.members_setup_env.find(({ member }) => member.id === viewer.member.id)?.names ?? [];

/** Its clones. Those that are taken off the list are withdrawn when the form is saved. */
function Clones({ repo }: { repo: Repo }) {
  const [withdrawn, setWithdrawn] = useState<string[]>([]);
  return (
    <FieldGroup
      label={t("Clones")}
      hint={t("To add a clone, or after moving one, run airside repo add in it on its machine.")}
    >
      {repo.paths.map(({ id, path, machine, member }) =>
        withdrawn.includes(id) ? (
          <input key={id} type="hidden" name="withdrawn" value={id} />
        ) : (
          <div key={id} className="flex min-h-8 items-center justify-between gap-2">
            <span className="min-w-0">
              <code className="text-xs wrap-anywhere">{path}</code>
              <span className="block text-xs text-muted">{[member.name, machine].filter(Boolean).join(" · ")}</span>
            </span>
            {(ownsOrAdministers(repo) || member.id === viewer.member.id) && (
              <IconButton label={t("Withdraw {{path}}", { path })} onClick={() => setWithdrawn([...withdrawn, id])}>
                <X />
              </IconButton>
            )}
          </div>
        ),
      )}
    </FieldGroup>
  );
}

function Settings({ repo }: { repo?: Repo }) {
  const file = fileOf(repo);
  const field = (name: "folder" | "setup" | "run", hint: string) => ({
    name,
    className: "font-mono text-xs",
    defaultValue: repo?.[name] ?? "",
    ...explained(file[name], hint),
  });
  const explained = (fromFile: string | undefined, hint: string) => ({
    placeholder: fromFile,
    hint: fromFile ? t("Left empty, it comes from airside.toml.") : hint,
  });
  return (
    <>
      <FieldRow>
        <TextField label={t("Name")} name="name" defaultValue={repo?.name} placeholder={t("The end of its URL")} />
        <TextField label={t("Folder")} {...field("folder", t("Where to work in a monorepo, such as packages/web."))} />
      </FieldRow>
      <TextField label={t("Setup command")} {...field("setup", t("Installs its dependencies, such as npm ci."))} />
      <Lines
        label={t("Checks")}
        name="checks"
        lines={repo?.checks}
        {...explained(file.checks?.join("\n"), t("Commands that the agent's work must pass, one to a line."))}
      />
      <TextField label={t("Run command")} {...field("run", t("Starts the project, listening on $PORT."))} />
      <Lines
        label={t("Ignored files to copy")}
        name="copy"
        lines={repo?.copy_ignored}
        {...explained(file.copy_ignored?.join("\n"), t("Such as .env, one to a line."))}
      />
      <Checkbox
        label={t("Restrict the network")}
        name="restricted"
        defaultChecked={repo?.network === "restricted"}
        hint={t("All its tasks keep to an allow-list, and not only those that hold text from outside.")}
      />
      <Lines
        label={t("Allowed hosts")}
        name="hosts"
        lines={repo?.allowed_hosts}
        placeholder="*.example.com"
        hint={t("One to a line. The model's provider, package registries and its forge are always allowed.")}
      />
      {(!repo || repo.url) && (
        <Checkbox
          label={t("Push checkpoints")}
          name="checkpoints"
          defaultChecked={repo?.checkpoints ?? true}
          hint={t("Work in progress goes to the remote, so that it can move between machines.")}
        />
      )}
    </>
  );
}

function SetupSecrets({ label, stored }: { label: string; stored?: string[] }) {
  return (
    <Secrets
      label={label}
      hint={t("Only the setup sees them. Values are stored encrypted, and not shown again.")}
      add={t("Add secret")}
      name="setup_env"
      stored={stored}
      placeholders={["NPM_TOKEN", ""]}
    />
  );
}

function settingsOf(values: Values, repo?: Repo): Resource["RepoPatch"] {
  const { text, optional, lines, checked } = values;
  return {
    name: text("name") || undefined,
    folder: optional("folder"),
    setup: optional("setup"),
    checks: lines("checks"),
    run: optional("run"),
    copy_ignored: lines("copy"),
    checkpoints: !repo || repo.url ? checked("checkpoints") : undefined,
    network: checked("restricted") ? "restricted" : "open",
    allowed_hosts: lines("hosts"),
    setup_env: secretChanges(values, "setup_env", repo?.setup_env ?? [], String),
  };
}

async function save(repo: Repo, body: Resource["RepoPatch"], { all }: Values) {
  await api.patch("/repos/{name}", { name: repo.id, body });
  for (const id of all("withdrawn")) await api.delete("/repos/{name}/paths/{id}", { name: repo.id, id });
}

export const newRepoForm = (): FormSpec => ({
  title: t("Add repository"),
  wide: true,
  fields: (
    <>
      <TextField
        label={t("Git URL")}
        name="url"
        required
        placeholder="git@example.com:team/app.git"
        hint={t("Each machine clones it with its own git credentials.")}
      />
      <Settings />
      <SetupSecrets label={t("Setup secrets")} />
    </>
  ),
  async save(values) {
    const listed = queries.getQueryData<Repo[]>(useRepos.options.queryKey) ?? [];
    const { id, name } = await api.post("/repos", { body: { ...settingsOf(values), url: values.text("url") } });
    if (listed.some((repo) => repo.id === id)) throw new Error(t("That URL is listed already, as {{name}}.", { name }));
  },
});

/** A member who may not change its settings reads them, and keeps their own clone and secrets. */
export function repoForm(repo: Repo): FormSpec {
  const onAnothersMachine = repo.paths.some((path) => path.private && path.member.id !== viewer.member.id);
  const mayChange = repo.owner.id === viewer.member.id || (viewer.isAdmin && !onAnothersMachine);
  return {
    title: t("Edit repository"),
    wide: true,
    fields: (
      <>
        {!repo.url && <Clones repo={repo} />}
        {!mayChange && (
          <p className="text-muted">{t("Ask {{name}} to change these settings.", { name: repo.owner.name })}</p>
        )}
        <fieldset disabled={!mayChange} className="flex min-w-0 flex-col gap-4">
          <Settings repo={repo} />
        </fieldset>
        {mayChange ? (
          <SetupSecrets label={t("Setup secrets")} stored={repo.setup_env} />
        ) : (
          <SetupSecrets label={t("Setup secrets for your machines")} stored={ownSecrets(repo)} />
        )}
      </>
    ),
    save: (values) =>
      save(
        repo,
        mayChange
          ? settingsOf(values, repo)
          : { setup_env: secretChanges(values, "setup_env", ownSecrets(repo), String) },
        values,
      ),
  };
}
