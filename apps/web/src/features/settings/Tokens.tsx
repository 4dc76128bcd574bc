import { AppWindow, Globe, KeyRound } from "lucide-react";
import { api, server } from "~/api/client";
import { t } from "~/app/i18n";
import { Badge } from "~/ui/Badge";
import { type FormSpec, showSecret } from "~/ui/dialogs";
import { FieldRow } from "~/ui/fields";
import { Time } from "~/ui/formats";
import { SelectField, TextField } from "~/ui/forms";
import { ASIDE, RowName } from "~/ui/Table";
import { Collection, listOf } from "./Collection";
import { scopeName, scopeNames } from "./wording";

const days = (count: number) => t("In {{count}} days", { count });

const form = (): FormSpec => ({
  title: t("New token"),
  fields: (
    <>
      <TextField label={t("Name")} name="name" required placeholder={t("What will use it")} />
      <FieldRow>
        <SelectField label={t("Access")} name="scope" defaultValue="write" options={scopeNames()} />
        <SelectField
          label={t("Expires")}
          name="days"
          defaultValue="90"
          options={{ 7: days(7), 30: days(30), 90: days(90), 365: days(365), "": t("Never") }}
        />
      </FieldRow>
    </>
  ),
  async save({ text, all, number }) {
    const { token } = await server.post("/tokens", {
      body: { name: text("name"), scopes: all<"read" | "write" | "admin">("scope"), expires_in_days: number("days") },
    });
    showSecret(t("Your new token"), { [t("Token")]: token });
  },
});

export default function Tokens() {
  return (
    <>
      <Collection
        title={t("Tokens and browsers")}
        description={t("Everything that is signed in as you, in all of your workspaces.")}
        list={listOf("tokens", ["token"], (query) => server.get("/tokens", { query }))}
        columns={[
          {
            header: t("Name"),
            cell: ({ kind, name, current }) => (
              <RowName
                icon={kind === "browser" ? <Globe /> : <KeyRound />}
                name={kind === "browser" ? t("Browser") : name}
                detail={kind === "browser" && name}
              >
                {current && <Badge tone="good">{t("This browser")}</Badge>}
              </RowName>
            ),
          },
          { header: t("Access"), className: ASIDE, cell: ({ scopes }) => scopeName(scopes) },
          { header: t("Created"), className: ASIDE, cell: ({ created_at }) => <Time at={created_at} /> },
          {
            header: t("Expires"),
            className: "text-muted",
            cell: ({ expires_at }) => (expires_at ? <Time at={expires_at} /> : t("Never")),
          },
        ]}
        create={form()}
        remove={({ id, kind, name, current }) =>
          !current && {
            action: t("Revoke"),
            title: t("Revoke “{{name}}”?", { name: kind === "browser" ? t("Browser") : name }),
            body: t("Whatever uses it is signed out at once."),
            run: () => server.delete("/tokens/{name}", { name: id }),
          }
        }
      />
      <Collection
        title={t("Authorised apps")}
        description={t("Apps that you have allowed to act for you in this workspace.")}
        list={listOf("authorizations", ["app"], (query) => api.get("/authorizations", { query }))}
        empty={{ icon: AppWindow, title: t("No apps"), body: t("Connect from the app, and allow it when asked.") }}
        columns={[
          { header: t("Name"), cell: ({ name }) => <RowName icon={<AppWindow />} name={name} /> },
          { header: t("Access"), className: "text-muted", cell: ({ scopes }) => scopeName(scopes) },
          { header: t("Created"), className: ASIDE, cell: ({ created_at }) => <Time at={created_at} /> },
        ]}
        remove={({ id, name }) => ({
          action: t("Revoke"),
          title: t("Revoke “{{name}}”?", { name }),
          body: t("It can no longer act for you."),
          run: () => api.delete("/authorizations/{name}", { name: id }),
        })}
      />
    </>
  );
}
