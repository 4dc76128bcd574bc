import { useMutation } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import { t } from "~/app/i18n";
import { Notice } from "./Badge";
import { Button } from "./Button";
import { CopyLine } from "./Copy";
import { Dialog, showDialog } from "./Dialog";
import { FieldGroup } from "./fields";
import { Form, type Values } from "./forms";

export interface FormSpec {
  title: string;
  submit?: string;
  wide?: boolean;
  fields: ReactNode;
  /** What it throws is shown in the form, which keeps what was typed. It may end with `showSecret`. */
  save: (values: Values) => Promise<unknown>;
}

const STICKY_BUTTONS =
  "*:last:sticky *:last:-bottom-5 *:last:-mx-5 *:last:-mt-2 *:last:-mb-5 *:last:bg-raised *:last:px-5 *:last:pt-2 *:last:pb-5";

export function showForm({ title, submit = t("Save"), wide, fields, save }: FormSpec, after?: () => unknown) {
  showDialog((close) => (
    <Dialog firm title={title} wide={wide} onClose={close}>
      <Form
        className={STICKY_BUTTONS}
        submit={submit}
        onCancel={close}
        onSubmit={(values) => save(values).then(after).then(close)}
      >
        {fields}
      </Form>
    </Dialog>
  ));
}

export interface ConfirmationSpec {
  /** The verb on the button, such as Revoke. */
  action: string;
  title: string;
  /** What follows from it. */
  body: string;
  run: () => Promise<unknown>;
}

export const deletion = (name: string, body: string, run: ConfirmationSpec["run"]): ConfirmationSpec => ({
  action: t("Delete"),
  title: t("Delete “{{name}}”?", { name }),
  body,
  run,
});

function Confirmation({ action, title, body, run, close }: ConfirmationSpec & { close: () => void }) {
  const running = useMutation({ mutationFn: run, onSuccess: close, onError: () => {} });
  return (
    <Dialog title={title} onClose={close}>
      <p className="text-soft">{body}</p>
      {running.error && <Notice tone="bad">{running.error.message}</Notice>}
      <div className="flex justify-end gap-2">
        <Button onClick={close}>{t("Cancel")}</Button>
        <Button variant="danger" aria-busy={running.isPending} onClick={() => running.isPending || running.mutate()}>
          {action}
        </Button>
      </div>
    </Dialog>
  );
}

export function showConfirmation(spec: ConfirmationSpec, after?: () => unknown) {
  showDialog((close) => <Confirmation {...spec} run={() => spec.run().then(after)} close={close} />);
}

/** Shows what the server will not show again: each text under its label, to copy. */
export function showSecret(title: string, secrets: Record<string, string | null>, footer?: ReactNode) {
  showDialog((close) => (
    <Dialog firm title={title} onClose={close}>
      {Object.entries(secrets).map(
        ([label, text]) =>
          text && (
            <FieldGroup key={label} label={label}>
              <CopyLine text={text} />
            </FieldGroup>
          ),
      )}
      {footer}
      <div className="flex items-center justify-between gap-2">
        <p className="text-muted">{t("Copy it now. It is not shown again.")}</p>
        <Button variant="primary" onClick={close}>
          {t("Got it")}
        </Button>
      </div>
    </Dialog>
  ));
}

/** A dialog to read, such as a log. */
export function showDetails(title: string, content: ReactNode) {
  showDialog((close) => (
    <Dialog wide title={title} onClose={close}>
      {content}
    </Dialog>
  ));
}

/** The item of a row's menu that asks first, and then runs a request that ends with `showSecret`. */
export const replaceSecret = (run: () => Promise<unknown>) => ({
  label: t("Replace the secret"),
  icon: <RefreshCw />,
  run: () =>
    showConfirmation({
      action: t("Replace"),
      title: t("Replace the secret"),
      body: t("The old one stops working."),
      run,
    }),
});
