import { useMutation } from "@tanstack/react-query";
import { Check, Columns2, FileDiff, GitMerge, MessageSquare } from "lucide-react";
import { type ComponentType, type ReactNode, useState } from "react";
import { Link, useLocation, useParams, useSearchParams } from "wouter";
import { api } from "~/api/client";
import type { Session } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { useCommands } from "~/app/commands";
import { Contributed } from "~/app/features";
import { t } from "~/app/i18n";
import { isLive } from "~/features/sessions/replica";
import { Avatar } from "~/ui/Avatar";
import { Badge } from "~/ui/Badge";
import { Button, buttonClass } from "~/ui/Button";
import { EmptyState, Failed, Loaded, Page } from "~/ui/Page";
import { Diff } from "./Diff";
import { MergeDialog, SendDialog } from "./dialogs";
import { type Drafts, useDrafts } from "./drafts";
import { IssueLead } from "./IssueLead";
import { headsOf, type Proposal, reviewHref, useFiles, useProposals } from "./proposals";

/** What other features can do with reviewed work, such as opening a pull request. */
const otherActions = Object.values(
  import.meta.glob<ComponentType<{ session: Session }>>("../*/ReviewAction.tsx", { eager: true, import: "default" }),
);

function Actions({ proposal, drafts }: { proposal: Proposal; drafts: Drafts }) {
  const { session, branches } = proposal;
  const [dialog, setDialog] = useState<"send" | "merge">();
  const approving = useMutation({
    mutationFn: () =>
      api.post("/sessions/{id}/reviews", { id: session.id, body: { approves: true, heads: headsOf(proposal) } }),
  });
  const [open, unsent] = [branches.some(({ unmerged }) => unmerged), drafts.written.length];
  const ready = open && !isLive(session);
  const approved = branches.every(({ approved_by }) => approved_by.some(({ id }) => id === viewer.member.id));
  const approve = () => ready && !approved && !approving.isPending && approving.mutate();
  const [send, merge, close] = [() => setDialog("send"), () => ready && setDialog("merge"), () => setDialog(undefined)];
  const group = t("Review");
  useCommands([
    { group, label: t("Ask for changes"), icon: <MessageSquare />, keys: ["r"], run: send },
    { group, label: t("Approve"), icon: <Check />, keys: ["shift+a"], run: approve },
    { group, label: t("Merge"), icon: <GitMerge />, keys: ["m"], run: merge },
  ]);
  return (
    <>
      <Button variant={unsent ? "primary" : "secondary"} onClick={send}>
        <MessageSquare />
        {t("Ask for changes")}
        {unsent > 0 && <Badge tone="accent">{unsent}</Badge>}
      </Button>
      {open && (
        <>
          <Button disabled={!ready || approved} onClick={approve}>
            <Check />
            {t("Approve")}
          </Button>
          <Contributed parts={otherActions} props={{ session }} />
          <Button variant={unsent ? "secondary" : "primary"} disabled={!ready} onClick={merge}>
            <GitMerge />
            {t("Merge")}
          </Button>
        </>
      )}
      {dialog === "send" && <SendDialog proposal={proposal} drafts={drafts} onClose={close} />}
      {dialog === "merge" && <MergeDialog proposal={proposal} unsent={unsent} onClose={close} />}
    </>
  );
}

function Reviewing({ proposal }: { proposal: Proposal }) {
  const [files, drafts] = [useFiles(proposal), useDrafts(proposal.session.id)];
  // Part of a diff must not pass for all of it.
  if (files.error) return <Failed error={files.error} retry={files.refetch} />;
  return (
    <>
      <Loaded query={files}>
        {(loaded) => <Diff proposal={proposal} title={proposal.session.title} files={loaded} drafts={drafts} />}
      </Loaded>
      <div className="top-0 right-0 flex shrink-0 flex-wrap items-center justify-end gap-1.5 px-2.5 py-2 @max-2xl:border-t @2xl:absolute @2xl:h-11 @2xl:py-0">
        <Actions proposal={proposal} drafts={drafts} />
      </div>
    </>
  );
}

function Choices({ proposals, shown, children }: { proposals: Proposal[]; shown?: Proposal; children: ReactNode }) {
  const [, navigate] = useLocation();
  return (
    <div className="flex shrink-0 gap-1 overflow-x-auto border-b px-2.5 py-1.5">
      {proposals.map((proposal) => (
        <Button
          key={proposal.session.id}
          variant="ghost"
          aria-pressed={proposal === shown}
          onClick={() => navigate(reviewHref(proposal), { replace: true })}
        >
          <Avatar actor={proposal.session.agent} size={16} />
          {proposal.session.agent.name}
        </Button>
      ))}
      <span className="ml-auto flex">{children}</span>
    </div>
  );
}

export default function ReviewScreen() {
  const key = useParams<{ key: string }>().key.toUpperCase();
  const [parameters] = useSearchParams();
  const query = useProposals(key);
  const proposals = query.data ?? [];
  const shown = proposals.find(({ session }) => session.id === parameters.get("session")) ?? proposals[0];
  const compare = (
    <Link href={`/issues/${key}/compare`} className={buttonClass("ghost")}>
      <Columns2 />
      {t("Compare agents")}
    </Link>
  );
  return (
    <div className="@container relative flex min-h-0 min-w-0 flex-1 flex-col">
      <Page title={t("Review")} lead={<IssueLead issueKey={key} />} layout="fill">
        {proposals.length > 1 && (
          <Choices proposals={proposals} shown={shown}>
            {compare}
          </Choices>
        )}
        <Loaded query={query}>
          {() =>
            shown && (shown.branches.length || shown.left_out) ? (
              <Reviewing key={shown.session.id} proposal={shown} />
            ) : (
              <EmptyState
                icon={FileDiff}
                title={t("No changes yet")}
                body={t("Delegate the issue to an agent. Its diff and check results appear here when it finishes.")}
              >
                {proposals.length < 2 && compare}
              </EmptyState>
            )
          }
        </Loaded>
      </Page>
    </div>
  );
}
