import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "~/api/client";
import { useAgents, useMachines } from "~/api/directory";
import { queries } from "~/api/queries";
import type { Resource } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import type { FormSpec } from "~/ui/dialogs";
import { byId, byName, FieldGroup, FieldRow, Lines } from "~/ui/fields";
import { Checkbox, Select, SelectField, TextArea, TextField, type Values } from "~/ui/forms";
import { toastError } from "~/ui/toasts";
import { listOf } from "./Collection";
import { Secrets, secretChanges } from "./Secrets";
import { skillList } from "./Skills";

type Agent = Resource["Agent"];
type Props = { agent?: Agent };

const heldVersion = (skill: Resource["Skill"], agent?: Agent) =>
  skill.agents.find(({ id }) => id === agent?.id)?.version;

/** The runtimes that machines have found, or any other by its name. */
function RuntimeFields({ agent }: Props) {
  const runtimes = useMachines().flatMap((machine) => machine.runtimes);
  const found = runtimes.map(({ kind }) => kind).sort((a, b) => Number(a === "scripted") - Number(b === "scripted"));
  const [chosen, choose] = useState(agent?.runtime);
  const kind = chosen ?? found[0] ?? "";
  const models = new Set(runtimes.flatMap((runtime) => (runtime.kind === kind ? runtime.models : [])));
  return (
    <FieldRow>
      <SelectField
        label={t("Runtime")}
        name="runtime"
        value={kind}
        onChange={(event) => choose(event.target.value)}
        options={{ ...byName([...found, agent?.runtime]), "": t("Another…") }}
      />
      {!kind && <TextField label={t("Its CLI")} name="cli" required placeholder="claude, codex, …" />}
      <TextField
        label={t("Model")}
        name="model"
        list="models"
        defaultValue={agent?.model ?? ""}
        placeholder={t("Default")}
      />
      <TextField label={t("Effort")} name="effort" defaultValue={agent?.effort ?? ""} placeholder={t("Default")} />
      <datalist id="models">
        {[...models].map((model) => (
          <option key={model} value={model} />
        ))}
      </datalist>
    </FieldRow>
  );
}

function SkillFields({ agent }: Props) {
  const { data: skills = [] } = useQuery(skillList);
  return (
    <FieldGroup label={t("Skills")} hint={!skills.length && t("Upload some under Settings, Skills.")}>
      {skills.map((skill) => (
        <div key={skill.id} className="flex items-center justify-between gap-2 wrap-anywhere">
          <Checkbox label={skill.name} name="skills" value={skill.id} defaultChecked={!!heldVersion(skill, agent)} />
          {skill.version > 1 && (
            <Select
              name={skill.id}
              aria-label={t("Version of {{name}}", { name: skill.name })}
              className="min-h-7! w-20! py-0!"
              defaultValue={heldVersion(skill, agent) ?? skill.version}
              options={Object.fromEntries(
                Array.from({ length: skill.version }, (_, index) => [index + 1, `v${index + 1}`]),
              )}
            />
          )}
        </div>
      ))}
    </FieldGroup>
  );
}

const isOwn = (agent?: Agent) => !agent || agent.owner.id === viewer.member.id;
const enrolmentList = listOf("enrolments", ["enrolment"], (query) => api.get("/enrolments", { query }));

/** The shared machines and pools of other members, to which the owner of a private agent can entrust it. */
function AllowedMachines({ agent }: Props) {
  const { data: enrolments = [] } = useQuery(enrolmentList);
  const offered = [...useMachines().filter(({ enrolled }) => !enrolled), ...enrolments].filter(
    ({ shared, owner }) => shared && owner.id !== viewer.member.id,
  );
  const names = [...new Set([...(agent?.allowed_machines ?? []), ...offered.map(({ name }) => name)])];
  if (!names.length) return null;
  return (
    <FieldGroup
      label={t("If private, it may also run on")}
      hint={t("Whoever runs such a machine can read the agent's variables.")}
    >
      {names.map((name) => (
        <Checkbox
          key={name}
          label={name}
          name="allowed_machines"
          value={name}
          defaultChecked={agent?.allowed_machines.includes(name)}
        />
      ))}
    </FieldGroup>
  );
}

function PlacementFields({ agent }: Props) {
  const others = useAgents().filter(({ id }) => id !== agent?.id);
  return (
    <>
      <FieldRow>
        <SelectField
          label={t("Machine")}
          name="machine"
          defaultValue={agent?.machine ?? ""}
          options={{ "": t("Any"), ...byName([agent?.machine, ...useMachines()]) }}
        />
        <TextField
          label={t("Machine labels")}
          name="labels"
          defaultValue={agent?.labels.join(", ")}
          placeholder="gpu, linux"
        />
      </FieldRow>
      {isOwn(agent) && <AllowedMachines agent={agent} />}
      <FieldRow>
        <TextField
          label={t("Tasks at once")}
          name="slots"
          type="number"
          min={1}
          defaultValue={agent?.slots}
          placeholder={t("Default")}
        />
        <SelectField
          label={t("Fallback agent")}
          name="fallback"
          defaultValue={agent?.fallback?.id}
          options={{ "": t("Nobody"), ...byId([agent?.fallback, ...others]) }}
        />
      </FieldRow>
    </>
  );
}

function Fields({ agent }: Props) {
  return (
    <>
      <TextField label={t("Name")} name="name" required autoComplete="off" defaultValue={agent?.name} />
      <RuntimeFields agent={agent} />
      <TextArea
        label={t("Instructions")}
        name="instructions"
        defaultValue={agent?.instructions}
        placeholder={t("Its role, and how it should work.")}
      />
      <SkillFields agent={agent} />
      <FieldRow>
        <Checkbox
          label={t("Private")}
          hint={t("Takes work only from its owner and admins, on machines that its owner chose.")}
          name="private"
          defaultChecked={agent?.private}
        />
        <Checkbox
          label={t("Ask before using tools")}
          hint={t("Each request waits in Needs you.")}
          name="ask"
          defaultChecked={agent?.approval === "ask"}
        />
      </FieldRow>
      <details open={!!agent} className="border-t pt-3">
        <summary className="cursor-pointer rounded-sm font-medium">{t("Machines, secrets and tools")}</summary>
        <div className="mt-4 flex flex-col gap-4">
          <PlacementFields agent={agent} />
          <Secrets
            label={t("Environment variables")}
            hint={t("Values are stored encrypted, and not shown again.")}
            add={t("Add variable")}
            name="env"
            stored={agent?.env}
            placeholders={["API_KEY", ""]}
          />
          <Secrets
            label={t("MCP servers")}
            hint={t("JSON with command, args and env, or with url and headers. It is not shown again.")}
            add={t("Add server")}
            name="mcp"
            stored={agent?.mcp_servers}
            placeholders={["docs", '{"url": "https://…"}']}
          />
          <Lines
            label={t("Arguments")}
            name="args"
            lines={agent?.args}
            hint={t("Added to the CLI's command, one to a line.")}
          />
        </div>
      </details>
    </>
  );
}

function parseServer(text: string, name: string): Resource["McpServerInput"] {
  try {
    // Other programs' settings name a `type`, which follows here from `command` or `url`.
    const { type: _, ...server } = JSON.parse(text);
    return server;
  } catch {
    throw new Error(t("The settings of the MCP server {{name}} are not valid JSON.", { name }));
  }
}

async function saveSkills(agent: Agent, { all, number }: Values) {
  for (const skill of queries.getQueryData<Resource["Skill"][]>(skillList.queryKey) ?? []) {
    const version = all("skills").includes(skill.id) ? (number(skill.id) ?? skill.version) : undefined;
    if (version === heldVersion(skill, agent)) continue;
    const ids = { agent: agent.id, name: skill.id };
    await (version
      ? api.put("/agents/{agent}/skills/{name}", { ...ids, body: { version } })
      : api.delete("/agents/{agent}/skills/{name}", ids));
  }
}

export function agentForm(agent?: Agent): FormSpec {
  return {
    title: agent ? t("Edit agent") : t("New agent"),
    wide: true,
    fields: <Fields agent={agent} />,
    async save(values) {
      const { text, optional, number, checked, lines, commas } = values;
      const body: Resource["AgentCreate"] = {
        name: text("name"),
        runtime: text("runtime") || text("cli"),
        model: optional("model"),
        effort: optional("effort"),
        instructions: text("instructions"),
        private: checked("private"),
        approval: checked("ask") ? "ask" : "auto",
        machine: optional("machine"),
        allowed_machines: isOwn(agent) ? values.all("allowed_machines") : undefined,
        labels: commas("labels"),
        slots: number("slots") ?? undefined,
        fallback: optional("fallback"),
        args: lines("args"),
        env: secretChanges(values, "env", agent?.env ?? [], String),
        mcp_servers: secretChanges(values, "mcp", agent?.mcp_servers ?? [], parseServer),
      };
      const saved = await (agent
        ? api.patch("/agents/{name}", { name: agent.id, body })
        : api.post("/agents", { body }));
      // The agent is saved by now, so the form must close rather than offer to create it again.
      await saveSkills(saved, values).catch(toastError);
    },
  };
}
