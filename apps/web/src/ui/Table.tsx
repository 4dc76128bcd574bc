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

/** A row's first cell: its name, with badges after it and a line under it. */
export function RowName(props: { icon?: ReactNode; name: string; detail?: ReactNode; children?: ReactNode }) {
  return (
    <span className="flex items-center gap-2.5 [&>.lucide]:text-muted">
      {props.icon}
      <span className="min-w-24">
        <span className="flex flex-wrap items-center gap-x-2">
          <span className="font-medium wrap-anywhere">{props.name}</span>
          {props.children}
        </span>
        {props.detail && <span className="line-clamp-1 text-xs wrap-anywhere text-muted">{props.detail}</span>}
      </span>
    </span>
  );
}

/** The class of a column that is secondary, and that a phone does without. */
export const ASIDE = "text-muted max-md:hidden md:min-w-28";
