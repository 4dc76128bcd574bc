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
  const name = labelled ? { role: "img", "aria-label": actor.name, title: actor.name } : { "aria-hidden": true };
  // The initials are drawn by CSS, so that they are neither read out nor copied with the text around them.
  if (actor.type === "member")
    return (
      <span
        {...name}
        data-initials={initialsOf(actor.name)}
        style={{ ...box, fontSize: size * 0.45, background: `oklch(0.55 0.11 ${hue})` }}
        className="inline-grid shrink-0 place-items-center rounded-full leading-none font-semibold text-white uppercase before:content-[attr(data-initials)]"
      />
    );
  return (
    <span
      {...name}
      style={{ ...box, background: `oklch(0.54 0.19 ${235 + (hue % 100)})` }}
      className="inline-flex shrink-0 rounded-[25%]"
    >
      <svg aria-hidden viewBox="0 0 20 20" fill="#fff">
        <path d="M10 3.5c.6 3.9 2.6 5.9 6.5 6.5-3.9.6-5.9 2.6-6.5 6.5-.6-3.9-2.6-5.9-6.5-6.5 3.9-.6 5.9-2.6 6.5-6.5z" />
      </svg>
    </span>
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
