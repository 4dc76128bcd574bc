import { autoScrollForElements } from "@atlaskit/pragmatic-drag-and-drop-auto-scroll/element";
import { useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffect, useRef } from "react";
import type { Change } from "~/features/issues/replica";
import { useDropArea } from "./dragging";
import { AddToGroup, GroupTitle, MoreRows } from "./GroupParts";
import type { Group } from "./groups";
import { summoned } from "./selection";
import { Card } from "./Tiles";
import type { View } from "./view";

export interface LayoutProps {
  view: View;
  groups: Group[];
  /** What a new issue needs in order to appear in this view. */
  preset: Change;
}

/** A scrolling area that also scrolls while an issue is dragged near its edge. */
export function useDragScroller() {
  const scroller = useRef<HTMLDivElement>(null);
  useEffect(() => (scroller.current ? autoScrollForElements({ element: scroller.current }) : undefined), []);
  return scroller;
}

/** How many rows before the end the next page is asked for. */
export const READ_AHEAD = 15;

function Column({ view, group, preset }: Omit<LayoutProps, "groups"> & { group: Group }) {
  const { issues, more } = group;
  const area = useRef<HTMLElement>(null);
  const scroller = useDragScroller();
  useDropArea(area, view, [group]);
  const cards = useVirtualizer({
    count: issues.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => issues[index]?.key ?? index, [issues]),
    estimateSize: () => 110,
    gap: 6,
    paddingStart: 4,
    overscan: 1,
    useFlushSync: false,
  });
  const wanted = summoned.useSelect((key) => (key ? issues.findIndex((issue) => issue.key === key) : -1));
  useEffect(() => {
    if (wanted >= 0) cards.scrollToIndex(wanted);
  }, [wanted, cards]);
  const shown = cards.getVirtualItems();

  return (
    <section
      ref={area}
      aria-label={group.label}
      className="flex w-72 shrink-0 snap-center flex-col rounded-lg bg-sunken data-over:bg-hover"
    >
      <h2 className="flex h-10 shrink-0 items-center gap-2 pr-1.5 pl-3.5">
        <GroupTitle group={group} />
        <AddToGroup group={group} preset={preset} />
      </h2>
      <div ref={scroller} className="min-h-0 flex-1 overflow-y-auto px-1.5 pb-6 contain-strict">
        <div className="relative" style={{ height: cards.getTotalSize() }}>
          {shown.map(({ key, index, start }) => {
            const issue = issues[index];
            return (
              <div
                key={key}
                ref={cards.measureElement}
                data-index={index}
                className="absolute inset-x-0"
                style={{ top: start }}
              >
                {issue && <Card issue={issue} />}
              </div>
            );
          })}
        </div>
        {more && (!more.cursor || (shown.at(-1)?.index ?? 0) >= issues.length - READ_AHEAD) && <MoreRows more={more} />}
      </div>
    </section>
  );
}

export function Board({ groups, ...shared }: LayoutProps) {
  return (
    <div
      ref={useDragScroller()}
      className="flex min-h-0 flex-1 gap-2 overflow-x-auto p-2 max-md:snap-x max-md:snap-mandatory"
    >
      {groups.map((group) => (
        <Column key={group.id} group={group} {...shared} />
      ))}
    </div>
  );
}
