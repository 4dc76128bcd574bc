import { GitBranch } from "lucide-react";
import { Link, useParams } from "wouter";
import type { Session } from "~/api/resources";
import { t } from "~/app/i18n";
import { ActorName } from "~/ui/Avatar";
import { copy } from "~/ui/Copy";
import { Failed, Loading, Page } from "~/ui/Page";
import { Conversation, SessionActions, SessionCost } from "./Conversation";
import { useSession } from "./replica";
import { StateBadge } from "./state";

export function BranchName({ name }: { name: string }) {
  return (
    <button
      type="button"
      title={t("Copy the branch name")}
      onClick={() => copy(name)}
      className="flex h-6 min-w-0 items-center gap-1.5 rounded-sm text-muted hover:text-ink"
    >
      <GitBranch className="size-3.5" />
      <span className="truncate font-mono text-2xs">{name}</span>
    </button>
  );
}

function Facts({ session }: { session: Session }) {
  const branch = session.branches[0]?.name ?? session.task?.branch;
  return (
    <div className="flex h-8 shrink-0 items-center justify-between gap-3 border-b px-4 empty:hidden">
      {branch && <BranchName name={branch} />}
      <SessionCost session={session} />
    </div>
  );
}

/** A session beside its issue. */
export function SessionPanel({ id }: { id: string }) {
  const { session } = useSession(id);
  if (!session) return null;
  return (
    <>
      <div className="flex h-11 shrink-0 items-center gap-2 border-b pr-2.5 pl-4">
        <ActorName actor={session.agent} />
        <span role="status" className="mr-auto flex">
          <StateBadge session={session} />
        </span>
        <SessionActions session={session} />
      </div>
      <Facts session={session} />
      <Conversation session={session} />
    </>
  );
}

export function SessionScreen() {
  const { id } = useParams<{ id: string }>();
  const { session, error, refetch } = useSession(id);
  if (!session) return error ? <Failed error={error} retry={refetch} /> : <Loading />;
  const lead = session.issue && (
    <Link href={`/issues/${session.issue}`} className="shrink-0 text-muted hover:text-ink">
      {session.issue}
    </Link>
  );
  return (
    <Page title={session.title} lead={lead} layout="fill">
      <SessionPanel id={id} />
    </Page>
  );
}
