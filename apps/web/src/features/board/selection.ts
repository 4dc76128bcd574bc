import { type RefObject, useEffect } from "react";
import { useLocation } from "wouter";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { createStore } from "~/app/store";
import { issueCommands } from "~/features/issues/commands";
import type { Group } from "./groups";

/** The issue that shortcuts act on: the last one pointed at or moved to. */
export const cursor = createStore<string | null>(null);
/** Set when the keyboard moves the cursor, and cleared by the row that then takes the focus. */
export const summoned = createStore<string | null>(null);
export const selected = createStore<ReadonlySet<string>>(new Set());

/** The list that an issue was opened from, for Back, Next and Previous on its page. */
export const origin = { href: "/issues", keys: [] as string[] };

function targets() {
  const current = cursor.get();
  return selected.get().size ? [...selected.get()] : current ? [current] : [];
}

export function toggle(key: string) {
  const next = new Set(selected.get());
  if (!next.delete(key)) next.add(key);
  selected.set(next);
}

const select = (keys: string[]) => selected.set(new Set([...selected.get(), ...keys]));

export function selectThrough(key: string) {
  const ends = [key, [...selected.get()].at(-1) ?? key].map((end) => origin.keys.indexOf(end));
  select(origin.keys.slice(Math.min(...ends), Math.max(...ends) + 1));
}

function summon(key: string | undefined) {
  if (!key) return;
  cursor.set(key);
  summoned.set(key);
}

export function useSummons(key: string, link: RefObject<HTMLElement | null>) {
  const wanted = summoned.useSelect((current) => current === key);
  useEffect(() => {
    if (!wanted) return;
    link.current?.focus({ preventScroll: true });
    link.current?.closest("[data-issue]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    summoned.set(null);
  }, [wanted, link]);
}

/** Moving, selecting and editing by keyboard. A board has a lane for each group, and a list is one lane. */
export function useSelection(
  groups: Group[],
  asBoard: boolean,
  move: (key: string, group: Group, index: number) => void,
) {
  const [path, navigate] = useLocation();
  const columns = groups.map((group) => group.issues.map((issue) => issue.key));
  const shown = columns.flat();
  const lanes = asBoard ? columns.filter((keys) => keys.length) : [shown];

  useEffect(() => {
    Object.assign(origin, { href: path + location.search, keys: shown });
    // An issue that left the view must not be edited unseen.
    const visible = new Set(shown);
    const kept = [...selected.get()].filter((key) => visible.has(key));
    if (kept.length < selected.get().size) selected.set(new Set(kept));
  });
  useEffect(() => () => selected.set(new Set()), []);
  const inView = () => targets().filter((key) => shown.includes(key));

  function step(across: number, down: number) {
    const key = cursor.get() ?? "";
    const lane = lanes.findIndex((keys) => keys.includes(key));
    if (lane < 0) return summon(shown[0]);
    const next = lanes[lane + across] ?? [];
    summon(next[Math.min((lanes[lane]?.indexOf(key) ?? 0) + down, next.length - 1)]);
  }

  function extend(down: number) {
    const before = cursor.get();
    step(0, down);
    select([before, cursor.get()].filter((key) => key !== null));
  }

  function shift(across: number, down: number) {
    const key = cursor.get() ?? "";
    const column = columns.findIndex((keys) => keys.includes(key));
    const group = column < 0 ? undefined : groups[column + across];
    if (!group) return;
    move(key, group, across ? 0 : Math.max(0, (columns[column]?.indexOf(key) ?? 0) + down));
    summon(key);
  }

  const onCursor = (act: (key: string) => void) => () => {
    const key = cursor.get();
    if (key && shown.includes(key)) act(key);
  };
  const key = (label: string, keys: string[], run: () => void) => ({
    group: t("Board and list"),
    hidden: true,
    label,
    keys,
    run,
  });
  useCommands([
    ...issueCommands(inView).map((command) => ({
      ...command,
      get hidden() {
        return !inView().length;
      },
    })),
    key(t("Next issue"), ["j", "arrowdown"], () => step(0, 1)),
    key(t("Previous issue"), ["k", "arrowup"], () => step(0, -1)),
    key(t("Next column"), ["arrowright"], () => step(1, 0)),
    key(t("Previous column"), ["arrowleft"], () => step(-1, 0)),
    key(
      t("Open issue"),
      ["enter"],
      onCursor((key) => navigate(`/issues/${key}`)),
    ),
    key(t("Select"), ["x"], onCursor(toggle)),
    key(t("Select downwards"), ["shift+arrowdown", "shift+j"], () => extend(1)),
    key(t("Select upwards"), ["shift+arrowup", "shift+k"], () => extend(-1)),
    key(t("Select all"), ["mod+a"], () => select(shown)),
    key(t("Clear selection"), ["escape"], () => selected.set(new Set())),
    key(t("Move issue down"), ["alt+arrowdown"], () => shift(0, 1)),
    key(t("Move issue up"), ["alt+arrowup"], () => shift(0, -1)),
    key(t("Move issue to the next group"), ["alt+arrowright"], () => shift(1, 0)),
    key(t("Move issue to the previous group"), ["alt+arrowleft"], () => shift(-1, 0)),
  ]);
}
