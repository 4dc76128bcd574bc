import { useQuery } from "@tanstack/react-query";
import { Bookmark, Layers, Pencil, Trash2 } from "lucide-react";
import { useLocation, useSearch } from "wouter";
import { api, everyRow } from "~/api/client";
import { refresh } from "~/api/queries";
import type { Resource } from "~/api/resources";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { SidebarGroup, SidebarLink } from "~/app/Sidebar";
import { Button } from "~/ui/Button";
import { Dialog, showDialog } from "~/ui/Dialog";
import { showConfirmation } from "~/ui/dialogs";
import type { Values } from "~/ui/forms";
import { Checkbox, Form, TextField } from "~/ui/forms";
import { Menu } from "~/ui/Menu";
import { formatView, type View } from "./view";

export type SavedView = Resource["View"];

export function useSavedViews() {
  return useQuery({
    queryKey: ["views"],
    queryFn: () => everyRow((query) => api.get("/views", { query })),
    meta: { refreshOn: ["view"] },
  });
}

function ViewForm({ view, existing, close }: { view: View; existing?: SavedView; close: () => void }) {
  const [, navigate] = useLocation();
  async function save({ text, checked }: Values) {
    const body = { name: text("name"), shared: checked("shared"), query: formatView(view) };
    const saved = await (existing ? api.patch("/views/{id}", { id: existing.id, body }) : api.post("/views", { body }));
    await refresh("views");
    close();
    navigate(`/views/${saved.id}`);
  }
  return (
    <Dialog title={t("Save view")} onClose={close}>
      <Form submit={t("Save")} onSubmit={save} onCancel={close}>
        <TextField label={t("Name")} name="name" required defaultValue={existing?.name} />
        <Checkbox label={t("Share with the workspace")} name="shared" defaultChecked={existing?.shared} />
      </Form>
    </Dialog>
  );
}

export function SaveView({ view, savedView, filtered }: { view: View; savedView?: SavedView; filtered: boolean }) {
  const [, navigate] = useLocation();
  const changed = useSearch() !== "";
  const open = () => showDialog((close) => <ViewForm view={view} existing={savedView} close={close} />);
  useCommands([{ group: t("Board and list"), label: t("Save view"), icon: <Bookmark />, run: open }]);

  const remove = ({ id, name }: SavedView) =>
    showConfirmation({
      action: t("Delete"),
      title: t("Delete the view “{{name}}”?", { name }),
      body: t("Its issues stay as they are."),
      async run() {
        await api.delete("/views/{id}", { id });
        navigate("/issues");
        await refresh("views");
      },
    });

  return (
    <>
      {(savedView ? changed : filtered) && (
        <Button variant="ghost" onClick={open}>
          <Bookmark />
          {t("Save view")}
        </Button>
      )}
      {savedView && (
        <Menu
          items={[
            { label: t("Rename"), icon: <Pencil />, run: open },
            { label: t("Delete"), icon: <Trash2 />, danger: true, run: () => remove(savedView) },
          ]}
        />
      )}
    </>
  );
}

export function SavedViewLinks() {
  const [, navigate] = useLocation();
  const views = useSavedViews().data ?? [];
  useCommands(
    views.map(({ id, name }) => ({
      group: t("Views"),
      label: t("Go to {{place}}", { place: name }),
      icon: <Layers />,
      run: () => navigate(`/views/${id}`),
    })),
  );
  return (
    views.length > 0 && (
      <SidebarGroup title={t("Views")}>
        {views.map(({ id, name }) => (
          <SidebarLink key={id} href={`/views/${id}`} icon={<Layers />} label={name} />
        ))}
      </SidebarGroup>
    )
  );
}
