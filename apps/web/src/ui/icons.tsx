import clsx from "clsx";
import { LoaderCircle } from "lucide-react";
import type { Priority, StatusCategory } from "~/api/resources";

const statusColors: Record<StatusCategory, string> = {
  backlog: "var(--color-muted)",
  todo: "var(--color-muted)",
  in_progress: "light-dark(#d99a06, #f0c04e)",
  in_review: "light-dark(#1f9d55, #4cc380)",
  blocked: "light-dark(#e0484f, #f56b70)",
  done: "light-dark(#4465e0, #6c88f5)",
  cancelled: "var(--color-muted)",
};
const wedges: Partial<Record<StatusCategory, string>> = {
  in_progress: "M8 4.5a3.5 3.5 0 0 1 0 7z",
  in_review: "M8 4.5A3.5 3.5 0 1 1 4.5 8H8z",
};
const marks: Partial<Record<StatusCategory, string>> = {
  blocked: "M5.2 8h5.6",
  done: "m5.2 8.2 2 2 3.7-4.1",
  cancelled: "m5.8 5.8 4.4 4.4m0-4.4-4.4 4.4",
};

/** The shape alone tells statuses apart, so colour is never the only sign. */
export function StatusIcon({ category }: { category: StatusCategory }) {
  const mark = marks[category];
  return (
    <svg aria-hidden viewBox="0 0 16 16" className="size-4 shrink-0" style={{ color: statusColors[category] }}>
      <circle
        cx="8"
        cy="8"
        r="6"
        fill={mark ? "currentColor" : "none"}
        stroke="currentColor"
        strokeWidth="1.5"
        strokeDasharray={category === "backlog" ? "1.6 1.54" : undefined}
      />
      {mark && (
        <path
          d={mark}
          fill="none"
          stroke="var(--color-raised)"
          strokeWidth="1.6"
          strokeLinecap="round"
          strokeLinejoin="round"
        />
      )}
      {wedges[category] && <path d={wedges[category]} fill="currentColor" />}
    </svg>
  );
}

const bars = ["M2 9h3v5H2z", "M6.5 6h3v8h-3z", "M11 2.5h3V14h-3z"];
const litBars = { low: 1, medium: 2, high: 3 };

export function PriorityIcon({ priority }: { priority: Priority }) {
  return (
    <svg aria-hidden viewBox="0 0 16 16" className="size-4 shrink-0 text-muted" fill="currentColor">
      {priority === "none" ? (
        <path d="M2 7.3h3v1.4H2zm4.5 0h3v1.4h-3zm4.5 0h3v1.4h-3z" />
      ) : priority === "urgent" ? (
        <>
          <rect x="1.5" y="1.5" width="13" height="13" rx="3" fill="#ee6a2c" />
          <path d="M8 4.6v4M8 11.3v.1" stroke="#fff" strokeWidth="1.8" strokeLinecap="round" />
        </>
      ) : (
        bars.map((bar, index) => <path key={bar} d={bar} opacity={index < litBars[priority] ? 1 : 0.3} />)
      )}
    </svg>
  );
}

export function Spinner({ className }: { className?: string }) {
  return <LoaderCircle className={clsx("animate-spin", className)} />;
}
