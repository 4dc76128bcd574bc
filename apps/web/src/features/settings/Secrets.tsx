import { Plus, X } from "lucide-react";
import { useState } from "react";
import { t } from "~/app/i18n";
import { Button, IconButton } from "~/ui/Button";
import { FieldGroup } from "~/ui/fields";
import type { Values } from "~/ui/forms";

interface SecretsProps {
  label: string;
  hint: string;
  add: string;
  name: string;
  /** The names that the server holds values for. It never gives the values back. */
  stored?: string[];
  placeholders: [name: string, value: string];
}

/** Named values that can be added, replaced and removed, but not read. Read them with `secretChanges`. */
export function Secrets({ label, hint, add, name, stored = [], placeholders }: SecretsProps) {
  const [rows, setRows] = useState(stored.map((known, key) => ({ key, known })));
  return (
    <FieldGroup label={label} hint={hint}>
      {rows.map(({ key, known }) => (
        <div key={key} className="grid grid-cols-[2fr_3fr_auto] items-start gap-1.5">
          <input
            name={`${name}.name`}
            aria-label={t("{{field}}: name", { field: label })}
            className="field font-mono text-xs"
            placeholder={placeholders[0]}
            autoComplete="off"
            defaultValue={known}
            readOnly={!!known}
            autoFocus={!known}
            required
          />
          <textarea
            name={`${name}.value`}
            aria-label={t("{{field}}: value", { field: known || label })}
            className="field field-sizing-content max-h-40 resize-none font-mono text-xs leading-5.5 wrap-anywhere"
            placeholder={known ? t("Hidden. Type to replace it.") : placeholders[1]}
            autoComplete="off"
            spellCheck={false}
            rows={1}
          />
          <IconButton label={t("Remove")} onClick={() => setRows(rows.filter((row) => row.key !== key))}>
            <X />
          </IconButton>
        </div>
      ))}
      <Button
        className="self-start"
        onClick={() => setRows([...rows, { key: (rows.at(-1)?.key ?? 0) + 1, known: "" }])}
      >
        <Plus />
        {add}
      </Button>
    </FieldGroup>
  );
}

/** What was typed, and null for each that was removed. One left alone is left out. */
export function secretChanges<Value>(
  { all }: Values,
  field: string,
  stored: string[],
  parse: (text: string, name: string) => Value,
) {
  const names = all(`${field}.name`).map((name) => name.trim());
  const texts = all(`${field}.value`);
  const changes = new Map<string, Value | null>(
    stored.filter((name) => !names.includes(name)).map((name) => [name, null]),
  );
  names.forEach((name, index) => {
    const text = texts[index] ?? "";
    if (text || !stored.includes(name)) changes.set(name, parse(text, name));
  });
  return Object.fromEntries(changes);
}
