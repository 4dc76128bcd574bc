import { type QueryMeta, useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Trash2 } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import type { PageOf } from "~/api/client";
import { everyRow } from "~/api/client";
import { refresh } from "~/api/queries";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { Button } from "~/ui/Button";
import { type ConfirmationSpec, type FormSpec, showConfirmation, showForm } from "~/ui/dialogs";
import { Menu, type MenuItem } from "~/ui/Menu";
import { EmptyState, Loaded, Section } from "~/ui/Page";
import { type Column, Table } from "~/ui/Table";
import { toastError } from "~/ui/toasts";

type Identified = { id: string } | { name: string };
type Action = Omit<MenuItem, "run"> & { run: () => unknown };

interface Listing<Row> {
  queryKey: string[];
  queryFn: () => Promise<Row[]>;
  meta: QueryMeta;
}

/** Every row of a list, loaded again after the events in `refreshOn`. */
export function listOf<Row>(name: string, refreshOn: string[], page: PageOf<Row>): Listing<Row> {
  return { queryKey: [name, "settings"], queryFn: () => everyRow(page), meta: { refreshOn } };
}

interface CollectionProps<Row> {
  title: string;
  description: ReactNode;
  list: Listing<Row>;
  /** The first one names the row, and opens `edit`. */
  columns: [Column<Row>, ...Column<Row>[]];
  empty?: ComponentProps<typeof EmptyState>;
  /** `create`, `edit` and `remove` are false for a viewer who may not. The form's title labels its button. */
  create?: FormSpec | false;
  edit?: (row: Row) => FormSpec | false;
  remove?: (row: Row) => (ConfirmationSpec & { icon?: ReactNode }) | false;
  /** More of a row's menu. What `run` throws is shown. */
  actions?: (row: Row) => (Action | false)[];
  /** Leaves the key N to another collection on the page. */
  secondary?: boolean;
  children?: ReactNode;
}

/** A section of the settings: a live list, with its form and its confirmation. */
export function Collection<Row extends Identified>(props: CollectionProps<Row>) {
  const { title, description, list, columns, empty, create, edit, remove, actions, secondary, children } = props;
  const reload = () => refresh(list.queryKey[0]);
  const add = create && { label: create.title, run: () => showForm({ submit: t("Create"), ...create }, reload) };
  useCommands(add ? [{ ...add, group: title, icon: <Plus />, keys: secondary ? undefined : ["n"] }] : []);

  function nameOf(row: Row) {
    const form = edit?.(row);
    if (!form) return columns[0].cell(row);
    return (
      <button type="button" className="block w-full rounded-sm text-left" onClick={() => showForm(form, reload)}>
        {columns[0].cell(row)}
      </button>
    );
  }

  function menuOf(row: Row) {
    const [form, removal] = [edit?.(row), remove?.(row)];
    const attempt = (action: Action) => () => Promise.resolve().then(action.run).then(reload, toastError);
    const items = [
      form && { label: t("Edit"), icon: <Pencil />, run: () => showForm(form, reload) },
      ...(actions?.(row) ?? []).map((action) => action && { ...action, run: attempt(action) }),
      removal && {
        label: removal.action,
        icon: removal.icon ?? <Trash2 />,
        danger: true,
        run: () => showConfirmation(removal, reload),
      },
    ];
    return items.some(Boolean) && <Menu items={items} />;
  }

  return (
    <Section
      title={title}
      description={description}
      actions={
        add && (
          <Button variant={secondary ? "secondary" : "primary"} onClick={add.run}>
            <Plus />
            {add.label}
          </Button>
        )
      }
    >
      <Loaded query={useQuery(list)}>
        {(rows) =>
          (rows.length > 0 || empty) && (
            <Table
              label={title}
              rows={rows}
              rowKey={(row) => ("id" in row ? row.id : row.name)}
              columns={[{ ...columns[0], cell: nameOf }, ...columns.slice(1), { cell: menuOf }]}
              empty={empty && <EmptyState {...empty} />}
            />
          )
        }
      </Loaded>
      {children}
    </Section>
  );
}
