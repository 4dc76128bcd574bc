import { useMutation } from "@tanstack/react-query";
import clsx from "clsx";
import { type ComponentProps, type ReactNode, useId } from "react";
import { t } from "~/app/i18n";
import { Notice } from "./Badge";
import { Button } from "./Button";
import { isComposing, isModEnter } from "./keys";

/** A submitted form's fields by name, in the shapes that the API takes. */
function valuesOf(form: FormData) {
  const raw = (name: string) => String(form.get(name) ?? "");
  const text = <Value extends string = string>(name: string) => raw(name).trim() as Value;
  const split = (name: string, separator: RegExp) =>
    raw(name)
      .split(separator)
      .flatMap((part) => part.trim() || []);
  return {
    /** Untrimmed, as a password must be. */
    raw,
    text,
    /** Null when left empty, which clears the field. */
    optional: (name: string) => text(name) || null,
    number: (name: string) => (text(name) ? Number(text(name)) : null),
    checked: (name: string) => form.has(name),
    /** The ticked values of `Choices`. */
    all: <Value extends string = string>(name: string) => form.getAll(name).map(String) as Value[],
    lines: (name: string) => split(name, /\n/),
    commas: (name: string) => split(name, /[,，]/),
    file: (name: string) => form.get(name) as File,
  };
}

export type Values = ReturnType<typeof valuesOf>;

interface FormProps {
  /** While it runs the button waits. What it throws is shown, and the fields keep what was typed. */
  onSubmit: (values: Values) => Promise<unknown>;
  submit: string;
  cancel?: string;
  onCancel?: () => void;
  className?: string;
  children: ReactNode;
}

const reveal = (element: Element | null) => void element?.scrollIntoView({ block: "nearest" });

export function Form({ onSubmit, submit, cancel = t("Cancel"), onCancel, className, children }: FormProps) {
  const sending = useMutation({ mutationFn: onSubmit, onError: () => {} });
  return (
    <form
      className={clsx("flex flex-col gap-4", className)}
      onSubmit={(event) => {
        event.preventDefault();
        if (!sending.isPending) sending.mutate(valuesOf(new FormData(event.currentTarget)));
      }}
      onKeyDown={(event) => {
        if (event.key === "Enter" && isComposing(event.nativeEvent)) event.preventDefault();
        if (!isModEnter(event)) return;
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }}
    >
      {children}
      {sending.error && (
        <Notice ref={reveal} tone="bad">
          {sending.error.message}
        </Notice>
      )}
      <div className="flex justify-end gap-2">
        {onCancel && <Button onClick={onCancel}>{cancel}</Button>}
        <Button type="submit" variant="primary" aria-busy={sending.isPending} className="aria-busy:cursor-progress">
          {submit}
        </Button>
      </div>
    </form>
  );
}

interface Labelled {
  label: string;
  hint?: ReactNode;
}

function Field({
  label,
  hint,
  control,
}: Labelled & { control: (props: { id: string; "aria-describedby"?: string }) => ReactNode }) {
  const id = useId();
  return (
    <div className="flex min-w-0 flex-col gap-1.5">
      <label htmlFor={id} className="text-xs font-medium text-soft">
        {label}
      </label>
      {control({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} className="text-xs text-muted">
          {hint}
        </p>
      )}
    </div>
  );
}

export function TextField({ label, hint, className, ...props }: Labelled & ComponentProps<"input">) {
  return (
    <Field
      label={label}
      hint={hint}
      control={(ids) => <input {...ids} className={clsx("field", className)} {...props} />}
    />
  );
}

export function TextArea({ label, hint, className, ...props }: Labelled & ComponentProps<"textarea">) {
  const style = clsx("field field-sizing-content max-h-96 min-h-20", className);
  return <Field label={label} hint={hint} control={(ids) => <textarea {...ids} className={style} {...props} />} />;
}

type SelectProps = ComponentProps<"select"> & {
  /** Each value with its label. */
  options: Record<string, string>;
};

export function Select({ options, className, ...props }: SelectProps) {
  return (
    <select className={clsx("field", className)} {...props}>
      {Object.entries(options).map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function SelectField({ label, hint, ...props }: Labelled & SelectProps) {
  return <Field label={label} hint={hint} control={(ids) => <Select {...ids} {...props} />} />;
}

export function Checkbox({ label, hint, ...props }: Labelled & ComponentProps<"input">) {
  return (
    <label className="flex items-start gap-2.5">
      <input type="checkbox" className="mt-0.5 size-4 shrink-0" {...props} />
      <span>
        {label}
        {hint && <span className="block text-xs text-muted">{hint}</span>}
      </span>
    </label>
  );
}

/** A row of buttons, one of them pressed. */
export function Segments<Value extends string>({
  label,
  options,
  value,
  onChange,
}: {
  label: string;
  options: Record<Value, string>;
  value: Value;
  onChange: (value: Value) => void;
}) {
  return (
    <fieldset aria-label={label} className="flex shrink-0 gap-1">
      {(Object.keys(options) as Value[]).map((option) => (
        <Button key={option} variant="ghost" aria-pressed={option === value} onClick={() => onChange(option)}>
          {options[option]}
        </Button>
      ))}
    </fieldset>
  );
}
