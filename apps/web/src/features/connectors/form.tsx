import { useState } from "react";
import { api } from "~/api/client";
import { useAgents, useRepos } from "~/api/directory";
import type { Resource } from "~/api/resources";
import { language, t } from "~/app/i18n";
import type { FormSpec } from "~/ui/dialogs";
import { byId, byName, FieldRow, Lines } from "~/ui/fields";
import { Checkbox, SelectField, TextArea, TextField, type Values } from "~/ui/forms";
import { scopes } from "./mandates";

type Connector = Resource["Connector"];
type Kind = Resource["ConnectorKind"];

interface Schema {
  title?: string;
  zh?: string;
  type?: string;
  default?: unknown;
  enum?: string[];
  writeOnly?: boolean;
  multiline?: boolean;
  anyOf?: Schema[];
}

/** Each setting in a kind's JSON Schema, with an optional one's type drawn up beside its title. */
function settingsOf(kind: Kind | undefined) {
  const { properties = {}, required = [] } = (kind?.settings ?? {}) as {
    properties?: Record<string, Schema>;
    required?: string[];
  };
  return Object.entries(properties).map(([key, schema]) => ({
    ...schema.anyOf?.[0],
    ...schema,
    key,
    required: required.includes(key),
  }));
}

function Setting({ setting, connector }: { setting: ReturnType<typeof settingsOf>[number]; connector?: Connector }) {
  const { key, title = key, zh, writeOnly } = setting;
  const named = { name: `settings.${key}`, label: (language === "zh-CN" && zh) || title };
  const value = connector?.settings[key] ?? setting.default;
  if (setting.type === "boolean") return <Checkbox {...named} defaultChecked={Boolean(value)} />;
  if (setting.enum) return <SelectField {...named} options={byName(setting.enum)} defaultValue={String(value)} />;
  const props = {
    ...named,
    defaultValue: String(value ?? ""),
    required: setting.required && !(connector && writeOnly),
    placeholder: connector && writeOnly ? t("Leave it empty to keep it") : undefined,
    autoComplete: writeOnly ? "new-password" : "off",
  };
  return setting.multiline ? <Lines {...props} /> : <TextField {...props} type={writeOnly ? "password" : "text"} />;
}

function Fields({ kinds, connector }: { kinds: Kind[]; connector?: Connector }) {
  const [chosen, choose] = useState(connector?.kind ?? "github");
  const kind = kinds.find((each) => each.kind === chosen);
  const [agents, repos] = [useAgents(), useRepos()];
  const agentOptions = byId([connector?.agent, connector?.triage_agent, ...agents]);
  const repoOptions = byName([connector?.repo, ...repos]);
  return (
    <>
      {!connector && (
        <SelectField
          label={t("Service")}
          name="kind"
          options={Object.fromEntries(kinds.map((each) => [each.kind, each.title]))}
          value={chosen}
          onChange={(event) => choose(event.target.value)}
        />
      )}
      <div key={chosen} className="contents">
        <TextField label={t("Name")} name="name" required defaultValue={connector?.name ?? chosen} />
        {settingsOf(kind).map((setting) => (
          <Setting key={setting.key} setting={setting} connector={connector} />
        ))}
        <FieldRow>
          <SelectField
            label={t("Agent")}
            name="agent"
            required
            options={agentOptions}
            defaultValue={connector?.agent.id}
          />
          <SelectField
            label={t("Repository")}
            name="repo"
            options={kind?.forge ? repoOptions : { "": t("Chosen for each issue"), ...repoOptions }}
            defaultValue={connector?.repo ?? undefined}
          />
          <SelectField
            label={t("How far work may go")}
            name="scope"
            options={scopes()}
            defaultValue={connector?.scope ?? (kind?.forge ? "pull_request" : "change")}
          />
        </FieldRow>
      </div>
      <Lines
        label={t("Also allowed to ask")}
        name="allow"
        lines={connector?.allow}
        hint={t(
          "Sender ids as the log shows them, one to a line. Linked members and people with write access need none.",
        )}
      />
      <SelectField
        label={t("Triage agent")}
        name="triage_agent"
        options={{ "": t("No triage"), ...agentOptions }}
        defaultValue={connector?.triage_agent?.id}
      />
      <TextArea label={t("Triage policy")} name="policy" defaultValue={connector?.policy} />
      <Checkbox label={t("Enabled")} name="enabled" defaultChecked={connector?.enabled ?? true} />
    </>
  );
}

function bodyOf(kind: Kind | undefined, { text, optional, lines, checked }: Values) {
  const settings = settingsOf(kind).flatMap(({ key, type, writeOnly }) => {
    const value = type === "boolean" ? checked(`settings.${key}`) : optional(`settings.${key}`);
    return writeOnly && !value ? [] : [[key, value] as const];
  });
  return {
    name: text("name"),
    settings: Object.fromEntries(settings),
    agent: text("agent"),
    repo: optional("repo"),
    scope: text<Connector["scope"]>("scope"),
    allow: lines("allow"),
    triage_agent: optional("triage_agent"),
    policy: text("policy"),
    enabled: checked("enabled"),
  };
}

export const form = (kinds: Kind[], connector?: Connector): FormSpec => ({
  title: connector ? t("Edit connector") : t("New connector"),
  wide: true,
  fields: <Fields kinds={kinds} connector={connector} />,
  save(values) {
    const kind = connector?.kind ?? values.text("kind");
    const body = bodyOf(
      kinds.find((each) => each.kind === kind),
      values,
    );
    return connector
      ? api.patch("/connectors/{name}", { name: connector.id, body })
      : api.post("/connectors", { body: { ...body, kind } });
  },
});
