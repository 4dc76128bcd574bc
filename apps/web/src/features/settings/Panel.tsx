import type { ReactNode } from "react";
import { t } from "~/app/i18n";
import type { FormSpec } from "~/ui/dialogs";
import { Form } from "~/ui/forms";
import { Section } from "~/ui/Page";
import { toast } from "~/ui/toasts";

type PanelProps = Pick<FormSpec, "title" | "submit" | "save"> & { description?: ReactNode; children: ReactNode };

/** A section of the settings that is one form, on the page. */
export function Panel({ title, description, submit = t("Save"), save, children }: PanelProps) {
  return (
    <Section title={title} description={description}>
      <Form className="card p-4" submit={submit} onSubmit={(values) => save(values).then(() => toast(t("Saved")))}>
        {children}
      </Form>
    </Section>
  );
}

/** A line of a `card divide-y`: what a setting is, and its control. */
export function Setting({ name, detail, children }: { name: string; detail: ReactNode; children?: ReactNode }) {
  return (
    <div className="flex items-center gap-2 px-4 py-3">
      <div className="min-w-0 flex-1">
        <h3 className="font-medium">{name}</h3>
        <p className="text-xs wrap-anywhere text-muted">{detail}</p>
      </div>
      {children}
    </div>
  );
}
