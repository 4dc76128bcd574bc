import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { server } from "~/api/client";
import { t } from "~/app/i18n";
import type { Values } from "~/ui/forms";
import { Form, TextField } from "~/ui/forms";
import { Entrance, signInFirst, Unready } from "./Entrance";

const slugOf = (name: string) => (name.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-");

async function create({ text }: Values) {
  const body = { name: text("name"), slug: text("slug"), key_prefix: text("prefix").toUpperCase() || undefined };
  location.assign(`/${(await server.post("/workspaces", { body })).slug}`);
}

export default function NewWorkspace() {
  const [name, setName] = useState("");
  const [typedSlug, setSlug] = useState<string>();
  const slug = typedSlug ?? slugOf(name);
  const { data: me, error } = useQuery({ queryKey: ["me"], queryFn: () => server.get("/me").catch(signInFirst) });
  if (!me?.can_create_workspaces) {
    const refusal = me ? new Error(t("Your account may not create workspaces on this server.")) : error;
    return <Unready error={refusal} title={t("New workspace")} />;
  }
  return (
    <Entrance title={t("New workspace")} body={t("It has members, agents, machines and issues of its own.")}>
      <Form submit={t("Create workspace")} onSubmit={create}>
        <TextField label={t("Name")} name="name" required autoFocus onChange={(event) => setName(event.target.value)} />
        <TextField
          label={t("Address")}
          name="slug"
          required
          value={slug}
          onChange={(event) => setSlug(event.target.value)}
          hint={<span className="wrap-anywhere">{`${location.host}/${slug}`}</span>}
        />
        <TextField label={t("Issue prefix")} name="prefix" placeholder="AIR" hint={t("Starts every issue's key.")} />
      </Form>
      <a href="/" className="link self-center text-xs">
        {t("Cancel")}
      </a>
    </Entrance>
  );
}
