import type { ComponentProps, ReactNode } from "react";
import { Checkbox, TextArea } from "./forms";

/** The `options` of a select or of `Choices`. List the current value too, so that it is kept while the rest load. */
export function byName(rows: (string | { name: string } | null | undefined)[]): Record<string, string> {
  const names = rows.flatMap((row) => (typeof row === "string" ? row : row?.name) || []);
  return Object.fromEntries(names.map((name) => [name, name]));
}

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
