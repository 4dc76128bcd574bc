import { draggable, dropTargetForElements } from "@atlaskit/pragmatic-drag-and-drop/adapter/element-adapter";
import { combine } from "@atlaskit/pragmatic-drag-and-drop/utils/combine";
import { type RefObject, useEffect, useRef } from "react";
import type { Issue } from "~/api/resources";
import { facets } from "~/features/issues/facets";
import { editIssues, issues } from "~/features/issues/replica";
import type { Group } from "./groups";
import { selected } from "./selection";
import type { View } from "./view";

/** Puts an issue, with the rest of the selection if it is selected, at `index` among the group's other issues. */
export function moveIssues(view: View, key: string, group: Group, index: number) {
  const keys = selected.get().has(key) ? [...selected.get()] : [key];
  const moved = keys.flatMap((each) => issues.get(each) ?? []);
  const others = group.issues.filter((issue) => !keys.includes(issue.key));
  const above = others[Math.min(index, others.length) - 1]?.position;
  const below = others[index]?.position;
  const from = above ?? (below ?? 0) - 1;
  const gap = ((below ?? from + 1) - from) / (moved.length + 1);
  editIssues(moved, (issue) => ({
    ...(facets[view.group].valuesOf(issue)[0] === group.id ? {} : group.change),
    ...(view.order === "manual" && others.length ? { position: from + gap * (moved.indexOf(issue) + 1) } : {}),
  }));
}

const isLowerHalf = (element: Element, y: number) => {
  const { top, height } = element.getBoundingClientRect();
  return y > top + height / 2;
};

/** Makes a row draggable, and a place to drop beside. Attributes carry the feedback, so that nothing renders meanwhile. */
export function useDraggable(row: RefObject<HTMLElement | null>, key: string) {
  useEffect(() => {
    const element = row.current;
    if (!element) return;
    const unmark = () => element.removeAttribute("data-edge");
    return combine(
      draggable({
        element,
        getInitialData: () => ({ key }),
        onDragStart: () => element.setAttribute("data-dragging", ""),
        onDrop: () => element.removeAttribute("data-dragging"),
      }),
      dropTargetForElements({
        element,
        getIsSticky: () => true,
        getData: ({ input }) => ({ key, below: isLowerHalf(element, input.clientY) }),
        onDrag: ({ self }) => element.setAttribute("data-edge", self.data.below ? "bottom" : "top"),
        onDragLeave: unmark,
        onDrop: unmark,
      }),
    );
  }, [row, key]);
}

/** Takes drops on an area that holds the rows of `groups`. Away from any row, the first group gets the issue last. */
export function useDropArea(area: RefObject<HTMLElement | null>, view: View, groups: Group[]) {
  const latest = useRef({ view, groups });
  latest.current = { view, groups };
  useEffect(() => {
    const element = area.current;
    if (!element) return;
    const unmark = () => element.removeAttribute("data-over");
    return dropTargetForElements({
      element,
      onDragEnter: () => element.setAttribute("data-over", ""),
      onDragLeave: unmark,
      onDrop({ source, location }) {
        unmark();
        const { view, groups } = latest.current;
        const key = String(source.data.key);
        const beside = location.current.dropTargets[0]?.data;
        const isBeside = (issue: Issue) => issue.key === beside?.key;
        const group =
          groups.find((each) => each.issues.some(isBeside)) ?? (groups.length === 1 ? groups[0] : undefined);
        if (!group || beside?.key === key) return;
        const moving = selected.get().has(key) ? selected.get() : new Set([key]);
        const index = group.issues.filter((issue) => !moving.has(issue.key)).findIndex(isBeside);
        moveIssues(view, key, group, index < 0 ? group.issues.length : index + Number(beside?.below));
      },
    });
  }, [area]);
}
