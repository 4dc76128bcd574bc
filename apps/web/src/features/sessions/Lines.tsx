import clsx from "clsx";
import {
  ChevronRight,
  CircleStop,
  FilePen,
  FileText,
  Globe,
  MessageCircleQuestion,
  Search,
  SquareTerminal,
  Wrench,
} from "lucide-react";
import { memo, useState } from "react";
import type { Activity, Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { Avatar } from "~/ui/Avatar";
import { Notice } from "~/ui/Badge";
import { Time } from "~/ui/formats";
import { Spinner } from "~/ui/icons";
import { Markdown } from "~/ui/Markdown";
import { argumentOf } from "./state";

const PREVIEW = 1500;

/** Long text is cut until it is asked for, so that no row is slow to draw. */
function Prose({ text, className }: { text: string; className?: string }) {
  const [whole, setWhole] = useState(false);
  const cut = !whole && text.length > PREVIEW;
  return (
    <>
      <Markdown text={cut ? `${text.slice(0, PREVIEW)}…` : text} className={className} />
      {cut && (
        <button type="button" className="link mt-1 text-xs" onClick={() => setWhole(true)}>
          {t("Show all")}
        </button>
      )}
    </>
  );
}

const textOf = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

/** Text as it is, or every field of a tool's input under its name. */
export function Output({ value }: { value: unknown }) {
  const fields = value && typeof value === "object" && !Array.isArray(value) ? Object.entries(value) : undefined;
  return (
    <pre tabIndex={0} className="code max-h-72">
      {fields?.map(([name, field]) => (
        <span key={name} className="block not-first:mt-1.5">
          <span className="block font-sans text-2xs font-medium text-muted">{name}</span>
          {textOf(field)}
        </span>
      )) ?? textOf(value)}
    </pre>
  );
}

const TOOL_ICONS = [
  [/bash|shell|exec|command/i, SquareTerminal],
  [/edit|write|patch/i, FilePen],
  [/web|fetch/i, Globe],
  [/grep|glob|search|find/i, Search],
  [/read|view/i, FileText],
] as const;

/** Kept outside the rows, which come and go as the transcript scrolls. */
const unfolded = new WeakSet<Activity>();

function ToolCall({ activity }: { activity: Activity }) {
  const [open, setOpen] = useState(unfolded.has(activity));
  const Icon = TOOL_ICONS.find(([names]) => names.test(activity.tool ?? ""))?.[1] ?? Wrench;
  function toggle() {
    if (!unfolded.delete(activity)) unfolded.add(activity);
    setOpen(!open);
  }
  return (
    <>
      <button
        type="button"
        aria-expanded={open}
        onClick={toggle}
        className="-mx-1.5 flex h-7 w-[calc(100%+0.75rem)] items-center gap-2 rounded-md px-1.5 text-left text-xs text-muted hover:bg-hover [&>svg]:size-3.5"
      >
        {activity.ephemeral ? <Spinner className="text-agent" /> : <Icon />}
        <span className="max-w-1/2 shrink-0 truncate font-medium text-soft">{activity.tool}</span>
        <span className="min-w-0 flex-1 truncate font-mono text-2xs">{argumentOf(activity)}</span>
        <ChevronRight className={clsx(open && "rotate-90")} />
      </button>
      {open && (
        <div className="flex flex-col gap-1.5 pt-1 pb-2">
          {activity.input != null && <Output value={activity.input} />}
          {activity.result && <Output value={activity.result} />}
        </div>
      )}
    </>
  );
}

export const ActivityLine = memo(function ActivityLine({ activity }: { activity: Activity }) {
  const { type, body, signal } = activity;
  if (type === "action") return <ToolCall activity={activity} />;
  if (signal === "stop" || type === "elicitation")
    return (
      <div className="flex gap-2 py-2 text-soft">
        {signal === "stop" ? (
          <CircleStop className="mt-0.5 text-muted" />
        ) : (
          <MessageCircleQuestion className="mt-0.5 text-warn" />
        )}
        <Markdown text={body} />
      </div>
    );
  return (
    <div className={type === "thought" ? "py-1.5" : "py-2"}>
      {type === "thought" && <Prose text={body} className="text-soft" />}
      {type === "response" && <Markdown text={body} className="text-base" />}
      {type === "error" && (
        <Notice tone="bad" role="note" className="max-h-72 overflow-clip whitespace-pre-wrap">
          {body}
        </Notice>
      )}
    </div>
  );
});

export const PromptLine = memo(function PromptLine({ prompt }: { prompt: Resource["Prompt"] }) {
  const { author, body, kind, state } = prompt;
  const fate = { pending: t("Not delivered yet"), withdrawn: t("Withdrawn"), delivered: null }[state];
  const byline = (
    <p className="flex items-center gap-1.5 text-xs text-muted">
      <Avatar actor={author} size={16} />
      <span className="truncate font-medium text-soft">{author.name}</span>
      {kind === "assignment" && <span className="shrink-0">{t("delegated this")}</span>}
      <Time at={prompt.created_at} className="shrink-0" />
      {fate && <span className="shrink-0">· {fate}</span>}
    </p>
  );
  if (kind === "assignment") return <div className="py-2">{byline}</div>;
  return (
    <div className="flex flex-col items-end gap-1 py-2 pl-8">
      <div className="max-w-full rounded-xl rounded-br-sm bg-accent-wash px-3 py-2">
        <Prose text={body} />
      </div>
      {byline}
    </div>
  );
});
