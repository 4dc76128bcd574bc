import { Check, CircleDashed, FileX, GitMerge, TriangleAlert, X } from "lucide-react";
import { t } from "~/app/i18n";
import { Badge } from "~/ui/Badge";
import { Markdown } from "~/ui/Markdown";
import type { Branch, ChangedFile, Proposal } from "./proposals";

export function Response({
  proposal: { response },
  most = Number.POSITIVE_INFINITY,
}: {
  proposal: Proposal;
  most?: number;
}) {
  return (
    response && (
      <Markdown text={response.length > most ? `${response.slice(0, most)}…` : response} className="text-soft" />
    )
  );
}

export function LineCounts({ additions, deletions }: { additions: number; deletions: number }) {
  return (
    <span className="inline-flex shrink-0 gap-1.5 text-xs tabular-nums">
      {additions > 0 && <span className="text-good">+{additions}</span>}
      {deletions > 0 && <span className="text-bad">−{deletions}</span>}
    </span>
  );
}

export function Size({ branch }: { branch: Branch }) {
  return (
    <span className="inline-flex shrink-0 items-center gap-2 text-xs text-muted">
      {branch.files === 1 ? t("1 file") : t("{{count}} files", { count: branch.files })}
      <LineCounts {...branch} />
    </span>
  );
}

export function ChecksBadge({ branch: { checks } }: { branch: Branch }) {
  if (checks === "none") return null;
  const [tone, Icon, label] = (
    {
      passed: ["good", Check, t("Checks passed")],
      failed: ["bad", X, t("Checks failed")],
      not_run: ["warn", CircleDashed, t("Checks not run")],
    } as const
  )[checks];
  return (
    <Badge tone={tone}>
      <Icon />
      {label}
    </Badge>
  );
}

export function FlagBadge({ file: { flag } }: { file: ChangedFile }) {
  return flag && <Badge tone="warn">{flag === "test" ? t("Existing test") : t("Build file")}</Badge>;
}

/** Warns that files which the agent wrote itself are not on its branch. */
export function LeftOutBadge({ proposal }: { proposal: Proposal }) {
  return (
    proposal.left_out_own > 0 && (
      <Badge tone="warn">
        <FileX />
        {t("Agent's files left out")}
      </Badge>
    )
  );
}

/** A branch at a glance. */
export function BranchFacts({ branch }: { branch: Branch }) {
  return (
    <>
      <Size branch={branch} />
      <ChecksBadge branch={branch} />
      {branch.flagged > 0 && (
        <Badge tone="warn">
          <TriangleAlert />
          {t("Touches tests or build")}
        </Badge>
      )}
      {branch.approved_by.map(({ id, name }) => (
        <Badge key={id} tone="accent">
          {t("Approved by {{name}}", { name })}
        </Badge>
      ))}
      {branch.merged && (
        <Badge tone="agent">
          <GitMerge />
          {branch.merged.target ? t("Merged into {{target}}", { target: branch.merged.target }) : t("Merged")}
        </Badge>
      )}
    </>
  );
}
