import { useQuery } from "@tanstack/react-query";
import { api } from "~/api/client";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { Button } from "~/ui/Button";
import { showConfirmation } from "~/ui/dialogs";
import { FieldRow } from "~/ui/fields";
import { TextArea, TextField, type Values } from "~/ui/forms";
import { Loaded } from "~/ui/Page";
import { Panel, Setting } from "./Panel";

async function save({ text }: Values) {
  const { name } = await api.patch("", { body: { name: text("name"), guidance: text("guidance") } });
  if (name !== viewer.workspace.name) location.reload();
}

const leave = () =>
  showConfirmation({
    action: t("Leave"),
    title: t("Leave {{name}}?", { name: viewer.workspace.name }),
    body: t("What you wrote stays. Your machines and running tasks end, and you need an invitation to return."),
    run: () => api.delete("/members/{name}", { name: "me" }).then(() => location.assign("/")),
  });

export default function Workspace() {
  const readOnly = !viewer.isAdmin;
  return (
    <Loaded query={useQuery({ queryKey: ["workspace"], queryFn: () => api.get(""), gcTime: 0 })}>
      {({ name, slug, key_prefix, guidance }) => (
        <>
          <Panel title={t("Workspace")} description={readOnly && t("Only an admin can change these.")} save={save}>
            <FieldRow>
              <TextField label={t("Name")} name="name" required readOnly={readOnly} defaultValue={name} />
              <TextField label={t("Address")} disabled value={`${location.host}/${slug}`} />
              <TextField label={t("Issue prefix")} disabled value={key_prefix} />
            </FieldRow>
            <TextArea
              label={t("Guidance")}
              name="guidance"
              className="min-h-40"
              readOnly={readOnly}
              defaultValue={guidance}
              hint={t("Every agent is given this with every task: conventions, what to avoid, whom to ask.")}
            />
          </Panel>
          <div className="card">
            <Setting name={t("Leave this workspace")} detail={t("A workspace always keeps an owner.")}>
              <Button variant="danger" onClick={leave}>
                {t("Leave")}
              </Button>
            </Setting>
          </div>
        </>
      )}
    </Loaded>
  );
}
