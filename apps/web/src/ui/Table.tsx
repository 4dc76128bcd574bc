import clsx from "clsx";
import type { ReactNode } from "react";
import { t } from "~/app/i18n";

export interface Column<Row> {
  /** Leave it out for a column of actions. */
  header?: string;
  cell: (row: Row) => ReactNode;
  /** Such as `text-right`, or `max-md:hidden` for a column that a phone can do without. */
  className?: string;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  rowKey: (row: Row) => string | number;
  empty?: ReactNode;
}

export function Table<Row>({ label, columns, rows, rowKey, empty }: TableProps<Row>) {
  if (!rows.length && empty) return <div className="card flex">{empty}</div>;
  return (
    <div tabIndex={0} className="card relative overflow-x-auto">
      <table aria-label={label} className="w-full text-left">
        <thead className="text-xs text-muted">
          <tr>
            {columns.map(({ header, className }) => (
              <th
                key={header ?? ""}
                className={clsx("h-9 px-3 font-medium whitespace-nowrap", !header && "w-0", className)}
              >
                {header ?? <span className="sr-only">{t("Actions")}</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)} className="border-t">
              {columns.map(({ header, cell, className }) => (
                <td key={header ?? ""} className={clsx("h-11 px-3 py-1.5", className)}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
