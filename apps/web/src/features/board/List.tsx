import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { useEffect, useMemo } from "react";
import type { Issue } from "~/api/resources";
import { type LayoutProps, READ_AHEAD, useDragScroller } from "./Board";
import { useDropArea } from "./dragging";
import { AddToGroup, GroupTitle, MoreRows } from "./GroupParts";
import type { Group } from "./groups";
import { summoned } from "./selection";
import { Row } from "./Tiles";

const ROW_HEIGHT = 40;

interface Line {
  key: string;
  group: Group;
  /** A line with none is its group's heading. */
  issue?: Issue;
  nearEnd: boolean;
}

function linesOf(group: Group): Line[] {
  const { issues } = group;
  const unread = !group.more?.cursor;
  const rows = issues.map((issue, index) => ({
    key: issue.key,
    group,
    issue,
    nearEnd: index >= issues.length - READ_AHEAD,
  }));
  return [{ key: `group:${group.id}`, group, nearEnd: unread || !issues.length }, ...rows];
}

export function List({
  view,
  groups,
  preset,
  folded,
  onFold,
}: LayoutProps & { folded: string[]; onFold: (group: string) => void }) {
  const scroller = useDragScroller();
  useDropArea(scroller, view, groups);
  const lines = useMemo(() => groups.filter((group) => group.count || group.more).flatMap(linesOf), [groups]);
  const headingOver = (index: number) => lines.findLastIndex((line, at) => at <= index && !line.issue);
  const rows = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    rangeExtractor: (range) =>
      [...new Set([headingOver(range.startIndex), ...defaultRangeExtractor(range)])].sort((a, b) => a - b),
    scrollPaddingStart: ROW_HEIGHT,
    overscan: 4,
    useFlushSync: false,
  });
  const wanted = summoned.useSelect((key) => (key ? lines.findIndex((line) => line.key === key) : -1));
  useEffect(() => {
    if (wanted >= 0) rows.scrollToIndex(wanted);
  }, [wanted, rows]);

  const shown = rows
    .getVirtualItems()
    .flatMap(({ index, start }) => (lines[index] ? [{ ...lines[index], index, start }] : []));
  const pinned = headingOver(rows.range?.startIndex ?? 0);
  const hungry = new Set(shown.filter((line) => line.nearEnd).map((line) => line.group));

  return (
    <div ref={scroller} className="min-h-0 flex-1 overflow-y-auto pb-16 contain-strict">
      <div className="relative" style={{ height: rows.getTotalSize() }}>
        {shown.map(({ key, group, issue, index, start }) => (
          <div
            key={key}
            className={index === pinned ? "sticky top-0 z-2" : "absolute inset-x-0"}
            style={index === pinned ? undefined : { top: start }}
          >
            {issue ? (
              <Row issue={issue} />
            ) : (
              <h2 className="flex h-10 items-center bg-band pr-2.5">
                <button
                  type="button"
                  aria-expanded={!folded.includes(group.id)}
                  onClick={() => onFold(group.id)}
                  className="flex h-full min-w-0 flex-1 items-center gap-2.5 pl-4 md:pl-2.5"
                >
                  <ChevronRight className={clsx("size-3.5 text-muted", !folded.includes(group.id) && "rotate-90")} />
                  <GroupTitle group={group} />
                </button>
                <AddToGroup group={group} preset={preset} />
              </h2>
            )}
          </div>
        ))}
      </div>
      {[...hungry].map(({ id, more }) => more && <MoreRows key={id} more={more} />)}
    </div>
  );
}
