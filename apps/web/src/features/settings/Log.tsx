import { useInfiniteQuery } from "@tanstack/react-query";
import type { ComponentProps } from "react";
import type { PageOf } from "~/api/client";
import { t } from "~/app/i18n";
import { Button } from "~/ui/Button";
import { Failed, Loading } from "~/ui/Page";
import { Table } from "~/ui/Table";

interface LogProps<Row> extends Omit<ComponentProps<typeof Table<Row>>, "rows"> {
  queryKey: unknown[];
  page: PageOf<Row>;
  /** Events after which it loads again, or else how often it does. */
  refreshOn?: string[];
  everyMs?: number;
}

/** A list with no end, loaded a page at a time. */
export function Log<Row>({ queryKey, page, refreshOn, everyMs, ...table }: LogProps<Row>) {
  const log = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => page({ cursor: pageParam, limit: 50 }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (last) => last.next_cursor,
    staleTime: 0,
    refetchInterval: everyMs,
    meta: { refreshOn },
  });
  if (!log.data) return log.error ? <Failed error={log.error} retry={log.refetch} /> : <Loading />;
  return (
    <div className="flex flex-col gap-3">
      <Table {...table} rows={log.data.pages.flatMap(({ items }) => items)} />
      {log.hasNextPage && (
        <Button className="self-center" onClick={() => log.fetchNextPage()}>
          {t("Show earlier entries")}
        </Button>
      )}
    </div>
  );
}
