import clsx from "clsx";
import { CircleUserRound, Cog } from "lucide-react";
import { t } from "~/app/i18n";
import { Badge } from "./Badge";

export interface Named {
  name: string;
  type: "member" | "agent" | "app" | "system";
}

const hueOf = (name: string) => [...name].reduce((hue, letter) => (hue * 31 + (letter.codePointAt(0) ?? 0)) % 360, 7);

function initialsOf(name: string) {
  const words = name.match(/\p{L}[\p{L}\p{N}]*/gu) ?? [name];
  return words
    .slice(0, 2)
    .map((word) => [...word][0])
    .join("");
}

/** People are round and carry initials. Agents and apps are square and carry a spark. */
export function Avatar({
  actor,
  size = 18,
  labelled,
}: {
  actor: Named | null | undefined;
  size?: number;
  labelled?: boolean;
}) {
  const box = { width: size, height: size };
  if (!actor) return <CircleUserRound style={{ ...box, strokeWidth: 1.25 }} className="text-muted opacity-70" />;
  if (actor.type === "system") return <Cog style={box} className="text-muted" />;
  const hue = hueOf(actor.name);
  const person = actor.type === "member";
  return (
    <svg
      viewBox="0 0 20 20"
      style={box}
      className="shrink-0"
      role="img"
      aria-hidden={!labelled}
      aria-label={actor.name}
    >
      {labelled && <title>{actor.name}</title>}
      <rect
        width="20"
        height="20"
        rx={person ? 10 : 5}
        fill={person ? `oklch(0.55 0.11 ${hue})` : `oklch(0.54 0.19 ${255 + (hue % 90)})`}
      />
      {person ? (
        <text x="10" y="13.2" textAnchor="middle" fontSize="9" fontWeight="600" fill="#fff">
          {initialsOf(actor.name).toUpperCase()}
        </text>
      ) : (
        <path
          fill="#fff"
          d="M10 3.5c.6 3.9 2.6 5.9 6.5 6.5-3.9.6-5.9 2.6-6.5 6.5-.6-3.9-2.6-5.9-6.5-6.5 3.9-.6 5.9-2.6 6.5-6.5z"
        />
      )}
    </svg>
  );
}

export function AgentBadge({ type = "agent" }: { type?: Named["type"] }) {
  if (type === "agent") return <Badge tone="agent">{t("Agent")}</Badge>;
  return type === "app" && <Badge>{t("App")}</Badge>;
}

/** An avatar and a name, with the badge that tells an agent from a person. */
export function ActorName({ actor, className }: { actor: Named; className?: string }) {
  return (
    <span className={clsx("inline-flex min-w-0 items-center gap-1.5", className)}>
      <Avatar actor={actor} />
      <span className="truncate font-medium text-ink">{actor.name}</span>
      <AgentBadge type={actor.type} />
    </span>
  );
}
