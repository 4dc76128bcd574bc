import type { ComponentProps, ReactNode } from "react";
import { Checkbox, TextArea } from "~/ui/forms";

/** A submitted form's fields by name, in the shapes that the API takes. */
export function valuesOf(form: FormData) {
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

/** The `options` of a select or of `Choices`. List the current value too, so that it is kept while the rest load. */
export const byName = (names: (string | null | undefined)[]): Record<string, string> =>
  Object.fromEntries(names.flatMap((name) => (name ? [[name, name]] : [])));

export const byId = (rows: ({ id: string; name: string } | null | undefined)[]): Record<string, string> =>
  Object.fromEntries(rows.flatMap((row) => (row ? [[row.id, row.name]] : [])));

/** Fields side by side, where there is room. */
export function FieldRow({ children }: { children: ReactNode }) {
  return <div className="grid auto-cols-fr gap-4 md:grid-flow-col">{children}</div>;
}

export function FieldGroup({ label, hint, children }: { label: string; hint?: ReactNode; children: ReactNode }) {
  return (
    <fieldset className="flex min-w-0 flex-col gap-1.5">
      <legend className="mb-1.5 text-xs font-medium text-soft">{label}</legend>
      {children}
      {hint && <p className="text-xs text-muted">{hint}</p>}
    </fieldset>
  );
}

interface ChoicesProps {
  label: string;
  hint?: ReactNode;
  name: string;
  options: Record<string, string>;
  defaultValue?: string[];
}

/** Several of a few, as checkboxes. */
export function Choices({ label, hint, name, options, defaultValue = [] }: ChoicesProps) {
  return (
    <FieldGroup label={label} hint={hint}>
      <div className="grid gap-1.5 wrap-anywhere empty:hidden md:grid-cols-2">
        {Object.entries(options).map(([value, text]) => (
          <Checkbox key={value} label={text} name={name} value={value} defaultChecked={defaultValue.includes(value)} />
        ))}
      </div>
    </FieldGroup>
  );
}

/** A list of commands, paths or addresses, one to a line. Read it with `lines`. */
export function Lines({ lines = [], ...props }: ComponentProps<typeof TextArea> & { lines?: string[] }) {
  return (
    <TextArea
      className="min-h-8! font-mono text-xs leading-5.5"
      spellCheck={false}
      defaultValue={lines.join("\n")}
      {...props}
    />
  );
}
