import { GitPullRequest, Plug } from "lucide-react";
import type { Issue } from "~/api/resources";
import { t } from "~/app/i18n";
import { Badge } from "~/ui/Badge";
import { scopes, useOutside } from "./mandates";

const LINK = { target: "_blank", rel: "noreferrer", className: "hover:underline" };

export default function Outside({ issue }: { issue: Issue }) {
  const outside = useOutside(issue.key);
  if (!outside || (!outside.mandate && outside.pull_requests.length === 0)) return null;
  const { mandate, pull_requests } = outside;
  const states = { open: t("Awaiting review"), merged: t("Merged"), closed: t("Closed without merging") };
  const tones = { open: "warn", merged: "good", closed: "bad" } as const;
  return (
    <section aria-label={t("Outside")} className="flex flex-col gap-1.5 text-soft wrap-anywhere">
      {mandate && (
        <p className="flex flex-wrap items-center gap-2">
          <Plug />
          <a {...LINK} href={mandate.url ?? undefined}>
            {t("Asked for by {{name}} through {{connector}}", {
              name: mandate.sender_name || mandate.sender,
              connector: mandate.connector.name,
            })}
          </a>
          <Badge>{scopes()[mandate.scope]}</Badge>
        </p>
      )}
      {pull_requests.map(({ number, url, state, repo }) => (
        <p key={url} className="flex flex-wrap items-center gap-2">
          <GitPullRequest />
          <a {...LINK} href={url}>{`${repo} #${number}`}</a>
          <Badge tone={tones[state]}>{states[state]}</Badge>
        </p>
      ))}
    </section>
  );
}
