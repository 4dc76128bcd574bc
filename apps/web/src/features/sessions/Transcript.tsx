import { useQuery } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDownToLine, ArrowUpToLine } from "lucide-react";
import { useCallback, useEffect, useLayoutEffect, useMemo, useRef } from "react";
import { api, everyRow } from "~/api/client";
import type { Activity, Resource, Session } from "~/api/resources";
import { t } from "~/app/i18n";
import { IconButton } from "~/ui/Button";
import { Failed } from "~/ui/Page";
import { ActivityLine, PromptLine } from "./Lines";
import { useLog } from "./log";
import { isLive } from "./replica";
import { setsPlan } from "./state";

type Prompt = Resource["Prompt"];
type Line = Activity | Prompt;

const keyOf = (line: Line) => ("seq" in line ? line.seq : `prompt-${line.id}`);
const NEAR_EDGE = 40;

/** Lasting activities, the ephemeral one that nothing has replaced yet, and the prompts from the same stretch of time. */
function linesOf(activities: Activity[], prompts: Prompt[], lastSeq: number, live: boolean, asked?: number): Line[] {
  const [first, last] = [activities[0], activities.at(-1)];
  const from = first && first.seq > 1 ? first.created_at : "";
  const until = last && last.seq < lastSeq ? last.created_at : "9";
  const waiting = prompts.filter(({ created_at }) => created_at >= from && created_at <= until);
  const lines: Line[] = [];
  for (const activity of activities) {
    while (waiting[0] && waiting[0].created_at <= activity.created_at) lines.push(waiting.shift() as Prompt);
    const current = live && activity.seq >= lastSeq;
    if ((!activity.ephemeral || current) && activity.seq !== asked && !setsPlan(activity)) lines.push(activity);
  }
  return [...lines, ...waiting];
}

export function Transcript({ session }: { session: Session }) {
  const { id, last_seq } = session;
  const log = useLog(id);
  const { activities, loaded, jumps, error } = log.useHeld();
  const { data: prompts } = useQuery({
    queryKey: ["prompts", id],
    queryFn: () => everyRow((query) => api.get("/sessions/{id}/prompts", { id, query })),
    meta: { refreshOn: ["session", "task", "comment"], issue: session.issue ?? undefined },
  });
  const [live, asked] = [isLive(session), session.question?.seq];
  const lines = useMemo(
    () => (loaded ? linesOf(activities, prompts ?? [], last_seq, live, asked) : []),
    [loaded, activities, prompts, last_seq, live, asked],
  );

  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => keyOf(lines[index] as Line), [lines]),
    estimateSize: () => 32,
    anchorTo: "end",
    paddingStart: 8,
    paddingEnd: 8,
    overscan: 6,
    useFlushSync: false,
  });
  const shown = rows.getVirtualItems();
  const height = rows.getTotalSize();
  const atLatest = (activities.at(-1)?.seq ?? 0) >= last_seq;

  useLayoutEffect(() => {
    if (log.following) scroller.current?.scrollTo({ top: height });
  }, [log, lines, height, rows.scrollRect?.height]);

  useLayoutEffect(() => {
    if (!log.following) rows.scrollToOffset(0);
  }, [jumps]);

  useEffect(() => {
    if (!loaded) return;
    if (log.following || (shown.at(-1)?.index ?? 0) >= lines.length - NEAR_EDGE) log.newer();
    const tooFewToScroll = lines.length < NEAR_EDGE && activities.length < 1000;
    if (log.following ? tooFewToScroll : (shown[0]?.index ?? 0) < NEAR_EDGE) log.older();
  });

  const lastScroll = useRef({ top: 0, height: 0 });
  function onScroll({ currentTarget: { scrollTop: top, scrollHeight, clientHeight } }: { currentTarget: Element }) {
    const atEnd = scrollHeight - top - clientHeight < 24;
    const roseAlone = lastScroll.current.top - top > Math.max(0, lastScroll.current.height - scrollHeight);
    if (atEnd && atLatest) log.following = true;
    else if (!atEnd && roseAlone) log.following = false;
    lastScroll.current = { top, height: scrollHeight };
  }

  function jump(following: boolean) {
    log.following = following;
    return following ? log.toEnd() : log.toStart();
  }

  if (error) return <Failed error={error} retry={() => jump(true)} />;
  return (
    <div className="relative flex min-h-24 flex-1 flex-col">
      <div
        ref={scroller}
        role="log"
        aria-live="off"
        aria-label={t("Activities")}
        tabIndex={0}
        onScroll={onScroll}
        className="flex-1 overflow-y-auto px-4 -outline-offset-2 contain-strict [overflow-anchor:none]"
      >
        <div className="relative mx-auto max-w-3xl" style={{ height }}>
          {shown.map(({ key, index, start }) => {
            const line = lines[index] as Line;
            return (
              <div
                key={key}
                ref={rows.measureElement}
                data-index={index}
                className="absolute inset-x-0"
                style={{ top: start }}
              >
                {"seq" in line ? <ActivityLine activity={line} /> : <PromptLine prompt={line} />}
              </div>
            );
          })}
        </div>
      </div>
      {(lines.length > NEAR_EDGE || !log.following) && (
        <div className="floating absolute right-4 bottom-2 flex shadow-card">
          <IconButton label={t("Jump to the start")} onClick={() => jump(false)}>
            <ArrowUpToLine />
          </IconButton>
          <IconButton label={t("Jump to the latest")} onClick={() => jump(true)}>
            <ArrowDownToLine />
          </IconButton>
        </div>
      )}
    </div>
  );
}
