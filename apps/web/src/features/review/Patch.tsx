import clsx from "clsx";
import { Plus } from "lucide-react";
import { Fragment, type ReactNode, useMemo, useState } from "react";
import { t } from "~/app/i18n";
import { Button } from "~/ui/Button";
import { Failed } from "~/ui/Page";
import { type DiffLine, parsePatch, visible } from "./patches";
import { type ChangedFile, usePatch } from "./proposals";

const FIRST_LINES = 400;
const MORE_LINES = 2000;
const LINE_HEIGHT = 20;

const looks = {
  added: { row: "bg-good-wash", mark: "bg-good/20", sign: "+" },
  removed: { row: "bg-bad-wash", mark: "bg-bad/20", sign: "−" },
  context: { row: "", mark: "", sign: "" },
};

export const heightOf = (file: ChangedFile) => LINE_HEIGHT * Math.min(FIRST_LINES, file.additions + file.deletions + 3);

function Line({ line, onComment }: { line: DiffLine; onComment?: (line: DiffLine) => void }) {
  const text = visible(line.text);
  if (line.kind === "heading") return <div className="truncate bg-sunken py-0.5 pl-3 text-muted">{text}</div>;
  const [look, [from, to] = [0, 0]] = [looks[line.kind], line.changed];
  const numbers = (
    <>
      {onComment && <span className="w-10 @max-2xl:hidden">{line.old}</span>}
      <span className="w-10">{line.new ?? <span className={clsx(onComment && "@2xl:hidden")}>{line.old}</span>}</span>
    </>
  );
  const gutter = "relative flex shrink-0 text-right text-muted select-none";
  return (
    <div className={clsx("group flex", look.row)}>
      {onComment ? (
        <button
          type="button"
          aria-label={
            line.new
              ? t("Comment on line {{line}}", { line: line.new })
              : t("Comment on removed line {{line}}", { line: line.old ?? 0 })
          }
          onClick={() => onComment(line)}
          className={clsx(gutter, "cursor-pointer")}
        >
          {numbers}
          <Plus className="invisible absolute top-0.5 -right-5 rounded-sm bg-accent-fill p-0.5 text-white group-focus-within:visible group-hover:visible" />
        </button>
      ) : (
        <span className={gutter}>{numbers}</span>
      )}
      <span className="w-6 shrink-0 text-center text-muted select-none">{look.sign}</span>
      <code className="min-w-0 flex-1 pr-3 wrap-anywhere whitespace-pre-wrap [tab-size:4]">
        {text.slice(0, from)}
        {to > from && <span className={clsx("rounded-xs", look.mark)}>{text.slice(from, to)}</span>}
        {text.slice(to)}
      </code>
    </div>
  );
}

interface PatchProps {
  sessionId: string;
  files: ChangedFile[];
  index: number;
  onComment?: (line: DiffLine) => void;
  under?: (line: DiffLine) => ReactNode;
}

export function Patch({ sessionId, files, index, onComment, under }: PatchProps) {
  const file = files[index] as ChangedFile;
  const { data: patch, error, refetch } = usePatch(sessionId, files, index);
  const lines = useMemo(() => parsePatch(patch ?? ""), [patch]);
  const [most, setMost] = useState(FIRST_LINES);
  if (error) return <Failed error={error} retry={refetch} />;
  if (patch === undefined) return <div style={{ height: heightOf(file) }} />;
  const remark = file.truncated
    ? t("This patch is too large to show in full. The branch has all of it.")
    : file.binary
      ? t("Binary file")
      : !lines.length && (file.old_path ? `${visible(file.old_path)} → ${visible(file.path)}` : t("No lines changed"));
  return (
    <>
      <div className="font-mono text-xs leading-5">
        {lines.slice(0, most).map((line) => (
          <Fragment key={line.id}>
            <Line line={line} onComment={onComment} />
            {line.kind !== "heading" && under?.(line)}
          </Fragment>
        ))}
      </div>
      {lines.length > most ? (
        <div className="flex justify-center border-t p-1.5">
          <Button variant="ghost" onClick={() => setMost(most + MORE_LINES)}>
            {t("Show more of the {{count}} remaining lines", { count: lines.length - most })}
          </Button>
        </div>
      ) : (
        remark && <p className="px-3 py-2 text-xs text-muted">{remark}</p>
      )}
    </>
  );
}
