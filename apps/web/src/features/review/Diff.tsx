import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { Check, MessageSquare, TriangleAlert } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { useDraft } from "~/ui/Composer";
import type { Drafts } from "./drafts";
import { FileCard } from "./FileCard";
import { LineCounts } from "./facts";
import { heightOf } from "./Patch";
import { visible } from "./patches";
import { type ChangedFile, type Proposal, useReviews } from "./proposals";
import { Summary } from "./Summary";

const ENTRY_HEIGHT = 28;
const HEADING_HEIGHT = 50;

interface FileListProps {
  files: ChangedFile[];
  current: number;
  markOf: (file: ChangedFile) => ReactNode;
  goTo: (index: number) => void;
}

function FileList({ files, current, markOf, goTo }: FileListProps) {
  const scroller = useRef<HTMLElement>(null);
  const rows = useVirtualizer({
    count: files.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ENTRY_HEIGHT,
    paddingStart: 8,
    paddingEnd: 8,
  });
  useEffect(() => rows.scrollToIndex(Math.max(0, current)), [rows, current]);
  return (
    <nav
      ref={scroller}
      aria-label={t("Changed files")}
      className="w-68 shrink-0 overflow-y-auto border-r @max-4xl:hidden"
    >
      <div className="relative mx-2" style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start }) => {
          const file = files[index] as ChangedFile;
          const folders = visible(file.path).split("/");
          return (
            <button
              key={file.id}
              type="button"
              title={file.path}
              aria-current={index === current}
              onClick={() => goTo(index)}
              style={{ top: start }}
              className="absolute flex h-7 w-full items-center gap-2 rounded-md px-2 text-xs hover:bg-hover aria-[current=true]:bg-pressed"
            >
              <span className={clsx("truncate", file.status === "deleted" && "line-through")}>{folders.pop()}</span>
              <span className="min-w-0 flex-1 truncate text-left text-muted">{folders.join("/")}</span>
              {markOf(file)}
              <LineCounts {...file} />
            </button>
          );
        })}
      </div>
    </nav>
  );
}

interface DiffProps {
  proposal: Proposal;
  title: string;
  files: ChangedFile[];
  drafts: Drafts;
}

/** The summary and then the files, of which only those in view are on the page. */
export function Diff({ proposal, title, files, drafts }: DiffProps) {
  const reviews = useReviews(proposal).data ?? [];
  const [viewed, setViewed] = useDraft<number[]>(`viewed:${proposal.session.id}`, []);
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: files.length + 1,
    getScrollElement: () => scroller.current,
    estimateSize(row) {
      const file = files[row - 1];
      return file ? HEADING_HEIGHT + (viewed.includes(file.id) ? 0 : heightOf(file)) : 240;
    },
    paddingEnd: 200,
    overscan: 2,
  });
  const current = (rows.getVirtualItemForOffset((rows.scrollOffset ?? 0) + 16)?.index ?? 0) - 1;
  const goTo = (index: number) =>
    rows.scrollToIndex(Math.max(0, Math.min(files.length, index + 1)), { align: "start" });

  function toggle(index: number) {
    const [id, oldest = 0] = [files[index]?.id, files[0]?.id];
    if (!id) return;
    const others = viewed.filter((other) => other !== id && other >= oldest);
    setViewed(viewed.includes(id) ? others : [...others, id]);
    if (index === current) goTo(index);
  }

  function markViewed() {
    const next = files.findIndex((file, index) => index >= current && !viewed.includes(file.id));
    toggle(next);
  }

  function markOf({ id, path, flag }: ChangedFile) {
    if (drafts.written.some((draft) => draft.path === path)) return <MessageSquare className="size-3 text-accent" />;
    if (viewed.includes(id)) return <Check className="size-3 text-muted" />;
    return flag && <TriangleAlert className="size-3 text-warn" />;
  }

  const group = t("Review");
  useCommands([
    { group, label: t("Next file"), keys: ["j"], hidden: true, run: () => goTo(current + 1) },
    { group, label: t("Previous file"), keys: ["k"], hidden: true, run: () => goTo(current - 1) },
    { group, label: t("Mark the file as viewed"), keys: ["v"], hidden: true, run: markViewed },
  ]);

  return (
    <div className="flex min-h-0 flex-1">
      <FileList files={files} current={current} markOf={markOf} goTo={goTo} />
      <div ref={scroller} tabIndex={0} className="min-w-0 flex-1 overflow-y-auto px-3 -outline-offset-2 @2xl:px-6">
        <div className="relative mx-auto max-w-6xl" style={{ height: rows.getTotalSize() }}>
          {rows.getVirtualItems().map(({ index: row, start }) => {
            const file = files[row - 1];
            return (
              <div
                key={file ? `${file.repo}/${file.path}` : ""}
                ref={rows.measureElement}
                data-index={row}
                style={{ top: start }}
                className="absolute w-full pt-3"
              >
                {file ? (
                  <FileCard
                    {...{ proposal, files, reviews, drafts }}
                    index={row - 1}
                    viewed={viewed.includes(file.id)}
                    onToggle={() => toggle(row - 1)}
                  />
                ) : (
                  <Summary {...{ proposal, title, files, goTo }} />
                )}
              </div>
            );
          })}
        </div>
      </div>
    </div>
  );
}
