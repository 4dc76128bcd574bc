import { createStore } from "~/app/store";

/** The rows of one resource that this tab has seen, which the live feed keeps current. */
export function createReplica<Row extends object>(
  keyOf: (row: Row) => string,
  isOlder: (row: Row, known: Row) => boolean,
) {
  const confirmed = new Map<string, Row>();
  const shown = new Map<string, Row>();
  const edits = new Map<string, Partial<Row>[]>();
  const heardAt = new Map<string, number>();
  const version = createStore(0);
  let heard = 0;
  let scheduled = false;

  const announce = () => version.set(version.get() + 1);

  function show(key: string) {
    const row = confirmed.get(key);
    const pending = edits.get(key);
    if (row) shown.set(key, pending ? Object.assign({}, row, ...pending) : row);
    else shown.delete(key);
  }

  function put(row: Row) {
    const known = confirmed.get(keyOf(row));
    if (known && isOlder(row, known)) return;
    confirmed.set(keyOf(row), row);
    show(keyOf(row));
  }

  const rowsOf = (answer: Row | Row[] | { items: Row[] }) =>
    Array.isArray(answer) ? answer : "items" in answer ? answer.items : [answer];

  return {
    get: (key: string) => shown.get(key),
    all: () => [...shown.values()],
    useVersion: version.useValue,
    useRow: (key: string | null | undefined) => version.useSelect(() => (key ? shown.get(key) : undefined)),
    useSelect: version.useSelect,

    forget() {
      confirmed.clear();
      shown.clear();
      announce();
    },

    /** Takes a row from the feed, or its removal. A burst of events is drawn once. */
    hear(key: string, row: Row | null) {
      heardAt.set(key, ++heard);
      if (row) put(row);
      else if (confirmed.delete(key)) show(key);
      if (scheduled) return;
      scheduled = true;
      setTimeout(() => {
        scheduled = false;
        announce();
      }, 10);
    },

    /** Takes a row, a list or a page, but for those that the feed spoke of while it was on its way. */
    async load<Answer extends Row | Row[] | { items: Row[] }>(request: Promise<Answer>) {
      const began = heard;
      const answer = await request;
      for (const row of rowsOf(answer)) if ((heardAt.get(keyOf(row)) ?? 0) <= began) put(row);
      announce();
      return answer;
    },

    /** Shows the changes until `save` ends. Then what the server holds is shown: its answer, or the rows as they were. */
    async edit(changes: [key: string, change: Partial<Row>][], save: () => Promise<Row[]>) {
      for (const [key, change] of changes) {
        edits.set(key, [...(edits.get(key) ?? []), change]);
        show(key);
      }
      announce();
      try {
        for (const row of await save()) put(row);
      } finally {
        for (const [key, change] of changes) {
          const left = edits.get(key)?.filter((other) => other !== change);
          if (left?.length) edits.set(key, left);
          else edits.delete(key);
          show(key);
        }
        announce();
      }
    },
  };
}
