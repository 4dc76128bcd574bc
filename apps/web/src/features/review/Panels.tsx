import { Columns2, FileDiff } from "lucide-react";
import { useEffect } from "react";
import { Link, useLocation } from "wouter";
import type { Issue, Resource } from "~/api/resources";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { Avatar } from "~/ui/Avatar";
import { Badge } from "~/ui/Badge";
import { buttonClass } from "~/ui/Button";
import { BranchFacts, LeftOutBadge, Response } from "./facts";
import { isRival, type Proposal, reviewHref, useProposals } from "./proposals";

function ProposalRow({ proposal }: { proposal: Proposal }) {
  const { session, branches, part } = proposal;
  useEffect(() => void import("./ReviewScreen"), []);
  return (
    <Link
      href={reviewHref(proposal)}
      className="flex min-h-10 items-center gap-2.5 px-3 py-2 first:rounded-t-lg last:rounded-b-lg hover:bg-hover"
    >
      <span className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2.5 gap-y-1">
        <Avatar actor={session.agent} />
        <span className="truncate font-medium">{session.agent.name}</span>
        {part === "set_aside" && <Badge>{t("Set aside")}</Badge>}
        {branches.map((branch) => (
          <BranchFacts key={branch.repo} branch={branch} />
        ))}
        {!branches.length && <span className="text-xs text-muted">{t("No changes yet")}</span>}
        <LeftOutBadge proposal={proposal} />
      </span>
      <span className="flex shrink-0 items-center gap-1.5 text-xs font-medium text-accent">
        <FileDiff className="size-3.5" />
        {t("Review")}
      </span>
    </Link>
  );
}

function Proposals({ issueKey, proposals }: { issueKey: string; proposals: Proposal[] }) {
  return (
    proposals.length > 0 && (
      <section aria-label={t("Changes")} className="flex flex-col items-start gap-1.5">
        <div className="card w-full divide-y">
          {proposals.map((proposal) => (
            <ProposalRow key={proposal.session.id} proposal={proposal} />
          ))}
        </div>
        {proposals.filter(isRival).length > 1 && (
          <Link href={`/issues/${issueKey}/compare`} className={buttonClass()}>
            <Columns2 />
            {t("Compare side by side")}
          </Link>
        )}
      </section>
    )
  );
}

export function IssuePanel({ issue: { key } }: { issue: Issue }) {
  const proposals = useProposals(key).data ?? [];
  const [, navigate] = useLocation();
  const group = t("Issue");
  useCommands([
    {
      group,
      label: t("Review the changes"),
      icon: <FileDiff />,
      keys: ["v"],
      run: () => navigate(`/issues/${key}/review`),
    },
    { group, label: t("Compare agents"), icon: <Columns2 />, run: () => navigate(`/issues/${key}/compare`) },
  ]);
  return <Proposals issueKey={key} proposals={proposals} />;
}

function NeededProposals({ issueKey, need }: { issueKey: string; need: Resource["Need"] }) {
  const proposals = useProposals(issueKey).data ?? [];
  const own = proposals.find(({ session }) => session.id === need.session?.id);
  const shown = proposals.filter((each) => (need.kind === "failure" ? each === own : each.part !== "set_aside"));
  return (
    <>
      {own?.session.latest?.type === "action" && <Response proposal={own} most={700} />}
      <Proposals issueKey={issueKey} proposals={shown} />
    </>
  );
}

export function NeedPanel({ need }: { need: Resource["Need"] }) {
  const { kind, issue } = need;
  return issue && (kind === "review" || kind === "failure") && <NeededProposals issueKey={issue.key} need={need} />;
}
