import { createStore } from "~/app/store";
import { workspaceUrl } from "./client";
import type { FeedEvent } from "./resources";

/** The server pings every 10 seconds, so a longer silence is a dead connection that nobody closed. */
const SILENCE_MS = 16_000;
const OPENING_MS = 5000;
const LONGEST_PAUSE_MS = 5000;

/** `refused` is a feed that has never opened, though the server answers other requests. */
export const connection = createStore<"opening" | "live" | "offline" | "refused">("opening");

type Listener = (event: FeedEvent) => void;
const listeners = new Set<Listener>();

export function onEvent(listener: Listener) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Follows the feed for as long as the tab lives, resuming from its cursor. `onReady` is called for each connection. */
export function followFeed({ onReady, onLost }: { onReady: () => void; onLost: () => void }) {
  let cursor: string | undefined;
  let failures = 0;

  function open() {
    const socket = new WebSocket(
      `${location.origin.replace(/^http/, "ws")}${workspaceUrl()}/events${cursor ? `?after=${cursor}` : ""}`,
    );
    let watchdog = setTimeout(drop, OPENING_MS);

    function drop() {
      clearTimeout(watchdog);
      socket.onmessage = socket.onclose = null;
      socket.close();
      connection.set(cursor ? "offline" : "refused");
      onLost();
      setTimeout(open, Math.min(LONGEST_PAUSE_MS, 400 * 2 ** failures++) * (0.5 + Math.random() / 2));
    }

    socket.onclose = drop;
    socket.onmessage = ({ data }) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(drop, SILENCE_MS);
      const event: FeedEvent = JSON.parse(data);
      if (event.type === "ping") return;
      // Too much was missed to catch up. Drafts and the view survive a reload.
      if (event.type === "reset") return location.reload();
      cursor = event.cursor;
      if (event.type !== "ready") {
        for (const listener of listeners) listener(event);
        return;
      }
      failures = 0;
      connection.set("live");
      onReady();
    };
  }
  open();
}
