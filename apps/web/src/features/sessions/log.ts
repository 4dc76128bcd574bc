import { useEffect, useMemo } from "react";
import { api } from "~/api/client";
import { onEvent } from "~/api/feed";
import type { Activity } from "~/api/resources";
import { createStore } from "~/app/store";
import { sessions } from "./replica";

const PAGE = 200;
const MOST_HELD = 1000;

interface Held {
  /** An unbroken stretch of the session's activities. */
  activities: Activity[];
  loaded: boolean;
  /** Counts the times that the stretch was replaced rather than extended. */
  jumps: number;
  error?: Error;
}

/** Holds a bounded stretch of a session's activities, which slides as the reader scrolls or the agent writes. */
function createLog(id: string) {
  const held = createStore<Held>({ activities: [], loaded: false, jumps: 0 });
  let reading = false;
  const first = () => held.get().activities[0]?.seq ?? 1;
  const last = () => held.get().activities.at(-1)?.seq ?? 0;

  function append(arrived: Activity[]) {
    const fresh = arrived.filter((activity) => activity.seq > last());
    if (fresh.length) held.set({ ...held.get(), activities: [...held.get().activities, ...fresh].slice(-MOST_HELD) });
  }

  const replace = (activities: Activity[]) => held.set({ activities, loaded: true, jumps: held.get().jumps + 1 });

  async function read(after: number, limit: number, take: (items: Activity[]) => void) {
    reading = true;
    try {
      const { items } = await api.get("/sessions/{id}/activities", { id, query: { after, limit } });
      reading = false;
      take(items);
    } catch (error) {
      reading = false;
      held.set({ ...held.get(), error: error as Error });
    }
  }

  const total = () => sessions.get(id)?.last_seq ?? 0;
  const idle = () => !reading && !held.get().error;

  const log = {
    useHeld: held.useValue,
    /** Whether the reader is at the end, so that new activities may push old ones out. */
    following: true,
    toStart: () => read(0, PAGE, replace),
    toEnd: () => read(Math.max(0, total() - PAGE), PAGE, replace),
    older() {
      const before = first();
      if (before <= 1 || !idle()) return;
      read(Math.max(0, before - 1 - PAGE), Math.min(PAGE, before - 1), (items) => {
        if (first() === before)
          held.set({ ...held.get(), activities: [...items, ...held.get().activities].slice(0, MOST_HELD) });
      });
    },
    newer() {
      const after = last();
      if (after >= total() || !idle()) return;
      if (log.following && total() - after > PAGE) log.toEnd();
      else read(after, PAGE, (items) => last() >= after && append(items));
    },
    hear(arrived: Activity[]) {
      const [next] = arrived;
      const room = log.following || held.get().activities.length < MOST_HELD;
      if (next?.session_id === id && held.get().loaded && next.seq <= last() + 1 && room) append(arrived);
    },
  };
  return log;
}

export function useLog(id: string) {
  const log = useMemo(() => createLog(id), [id]);
  useEffect(() => {
    log.toEnd();
    return onEvent(({ activities }) => activities && log.hear(activities));
  }, [log]);
  return log;
}
