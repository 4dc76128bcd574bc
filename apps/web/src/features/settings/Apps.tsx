import { AppWindow } from "lucide-react";
import { api } from "~/api/client";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { Badge } from "~/ui/Badge";
import { CopyLine } from "~/ui/Copy";
import { deletion, type FormSpec, replaceSecret, showSecret } from "~/ui/dialogs";
import { FieldGroup, FieldRow, Lines } from "~/ui/fields";
import { Checkbox, SelectField, TextField } from "~/ui/forms";
import { ASIDE, RowName } from "~/ui/Table";
import { Collection, listOf } from "./Collection";
import { scopeName, scopeNames } from "./wording";

function showCredentials({ name, client_id, client_secret }: Resource["NewApp"]) {
  if (client_secret) showSecret(name, { [t("Client ID")]: client_id, [t("Client secret")]: client_secret });
}

const form = (app?: Resource["App"]): FormSpec => ({
  title: app ? t("Edit app") : t("New app"),
  fields: (
    <>
      <FieldRow>
        <TextField label={t("Name")} name="name" required defaultValue={app?.name} />
        <SelectField
          label={t("Access")}
          name="scope"
          defaultValue={app?.scopes.includes("write") === false ? "read" : "write"}
          options={{ read: scopeNames().read, write: scopeNames().write }}
        />
      </FieldRow>
      <Lines
        label={t("Redirect URIs")}
        name="uris"
        lines={app?.redirect_uris}
        hint={t("Where members return after allowing it, one to a line.")}
      />
      {app ? (
        <FieldGroup label={t("Client ID")}>
          <CopyLine text={app.client_id} />
        </FieldGroup>
      ) : (
        <Checkbox
          label={t("Public client")}
          name="public"
          hint={t("For a program that cannot keep a secret, such as a desktop app.")}
        />
      )}
    </>
  ),
  save({ text, lines, checked }) {
    const scopes: Resource["App"]["scopes"] = text("scope") === "write" ? ["read", "write"] : ["read"];
    const body = { name: text("name"), redirect_uris: lines("uris"), scopes };
    return app
      ? api.patch("/apps/{name}", { name: app.id, body })
      : api.post("/apps", { body: { ...body, public: checked("public") } }).then(showCredentials);
  },
});

export default function Apps() {
  return (
    <Collection
      title={t("OAuth apps")}
      description={t("Programs that use the API under a name of their own.")}
      list={listOf("apps", ["app"], (query) => api.get("/apps", { query }))}
      empty={{ icon: AppWindow, title: t("No apps"), body: t("Create one to get a client ID and a secret.") }}
      columns={[
        {
          header: t("Name"),
          cell: (app) => (
            <RowName icon={<AppWindow />} name={app.name} detail={app.client_id}>
              {app.public && <Badge>{t("Public client")}</Badge>}
            </RowName>
          ),
        },
        { header: t("Access"), className: ASIDE, cell: ({ scopes }) => scopeName(scopes) },
        { header: t("Owner"), className: ASIDE, cell: ({ owner }) => owner.name },
      ]}
      create={form()}
      edit={form}
      actions={(app) => [
        !app.public && replaceSecret(() => api.post("/apps/{name}/secret", { name: app.id }).then(showCredentials)),
      ]}
      remove={({ id, name }) =>
        deletion(name, t("Its tokens stop working. What it wrote stays."), () =>
          api.delete("/apps/{name}", { name: id }),
        )
      }
    />
  );
}
