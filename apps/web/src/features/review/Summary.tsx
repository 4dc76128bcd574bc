import clsx from "clsx";
import { ChevronRight, CircleCheck, CircleX, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { SessionCost } from "~/features/sessions/Conversation";
import { isLive } from "~/features/sessions/replica";
import { BranchName } from "~/features/sessions/SessionPanel";
import { hrefOf, StateBadge } from "~/features/sessions/state";
import { ActorName } from "~/ui/Avatar";
import { Notice } from "~/ui/Badge";
import { formatDuration } from "~/ui/formats";
import { Markdown } from "~/ui/Markdown";
import { BranchFacts, Response } from "./facts";
import { LeftOut } from "./LeftOut";
import { visible } from "./patches";
import { type ChangedFile, headsOf, type Proposal, useChecks } from "./proposals";

const MOST_FLAGGED = 12;

function CheckRow({ check, rounds, prefix }: { check: Resource["CheckResult"]; rounds: number; prefix: string }) {
  const [failed, final] = [check.exit_code !== 0, check.round === rounds];
  const [open, setOpen] = useState(failed && final);
  return (
    <li>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className={clsx("flex h-9 w-full items-center gap-2 px-2.5 text-xs hover:bg-hover", !final && "text-muted")}
      >
        <ChevronRight className={clsx("size-3.5 text-muted", open && "rotate-90")} />
        {failed ? (
          <CircleX className={clsx(final && "text-bad")} />
        ) : (
          <CircleCheck className={clsx(final && "text-good")} />
        )}
        <span className="truncate font-mono">{prefix + check.command}</span>
        <span className="ml-auto flex shrink-0 gap-3 text-muted tabular-nums">
          <span>{failed ? t("Exit code {{code}}", { code: check.exit_code }) : t("Passed")}</span>
          {rounds > 1 && <span>{t("Round {{round}}", { round: check.round })}</span>}
          <span className="@max-2xl:hidden">{formatDuration(check.seconds)}</span>
        </span>
      </button>
      {open && (
        // Reversed, so that it starts scrolled to the end of the output.
        <div tabIndex={0} className="code mx-2.5 mb-2.5 flex max-h-72 flex-col-reverse">
          <pre className="whitespace-pre-wrap">{check.output.trimEnd() || t("No output")}</pre>
        </div>
      )}
    </li>
  );
}

function Checks({ proposal }: { proposal: Proposal }) {
  const checks = useChecks(proposal).data ?? [];
  const rounds = checks.at(-1)?.round ?? 0;
  return (
    rounds > 0 && (
      <ul aria-label={t("Checks")} className="card divide-y overflow-clip">
        {checks
          .filter(({ round, exit_code }) => round === rounds || exit_code)
          .toSorted((a, b) => b.round - a.round)
          .map((check) => (
            <CheckRow
              key={`${rounds}/${check.round}/${check.repo}/${check.command}`}
              check={check}
              rounds={rounds}
              prefix={proposal.branches.length > 1 ? `${check.repo}: ` : ""}
            />
          ))}
      </ul>
    )
  );
}

interface SummaryProps {
  proposal: Proposal;
  title: string;
  files: ChangedFile[];
  goTo: (index: number) => void;
}

export function Summary({ proposal, title, files, goTo }: SummaryProps) {
  const { session, branches } = proposal;
  const heads = headsOf(proposal).join();
  const [firstSeen] = useState(heads);
  const flagged = files.filter(({ flag }) => flag);
  return (
    <div className="flex flex-col gap-3 pt-5 pb-2">
      <h2 className="text-xl font-semibold wrap-anywhere">{title}</h2>
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <Link href={hrefOf(session)} className="flex min-w-0 items-center gap-2 hover:underline">
          <ActorName actor={session.agent} />
          <StateBadge session={session} />
        </Link>
        <span className="text-xs text-muted">{formatDuration(proposal.seconds)}</span>
        <SessionCost session={session} />
      </div>
      <Response proposal={proposal} />
      {branches.map((branch) => (
        <div key={branch.repo} className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
          {branches.length > 1 && <span className="text-xs font-medium">{branch.repo}</span>}
          <BranchName name={branch.name} />
          <BranchFacts branch={branch} />
        </div>
      ))}
      {isLive(session) ? (
        <Notice tone="agent">{t("The agent is at work. The diff follows when it finishes.")}</Notice>
      ) : (
        firstSeen &&
        firstSeen !== heads && <Notice tone="accent">{t("The diff has changed since you opened it.")}</Notice>
      )}
      <Checks proposal={proposal} />
      <LeftOut proposal={proposal} />
      {proposal.opinions.map(({ agent, body }) => (
        <div key={agent.id} className="card flex flex-col gap-1.5 px-3 py-2.5">
          <ActorName actor={agent} className="text-xs" />
          <Markdown text={body} className="text-soft" />
        </div>
      ))}
      {flagged.length > 0 && (
        <Notice tone="warn" className="flex gap-2.5">
          <TriangleAlert className="mt-0.5" />
          <div className="min-w-0">
            {t("These tests or build files changed, which can change what the checks prove.")}
            <div className="flex flex-wrap gap-x-4 font-mono text-xs leading-6">
              {flagged.slice(0, MOST_FLAGGED).map((file) => (
                <button
                  key={file.id}
                  type="button"
                  onClick={() => goTo(files.indexOf(file))}
                  className="text-left underline underline-offset-4"
                >
                  {visible(file.path)}
                </button>
              ))}
              {flagged.length > MOST_FLAGGED && `+${flagged.length - MOST_FLAGGED}`}
            </div>
          </div>
        </Notice>
      )}
    </div>
  );
}
