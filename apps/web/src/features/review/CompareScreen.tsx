import { useMutation } from "@tanstack/react-query";
import clsx from "clsx";
import { Check, ChevronRight, FileDiff, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useLocation, useParams } from "wouter";
import { api } from "~/api/client";
import { useAssignables } from "~/api/directory";
import { refresh } from "~/api/queries";
import { t } from "~/app/i18n";
import { useIssue } from "~/features/issues/replica";
import { isLive } from "~/features/sessions/replica";
import { hrefOf, StateBadge } from "~/features/sessions/state";
import { ActorName } from "~/ui/Avatar";
import { Badge } from "~/ui/Badge";
import { Button, buttonClass } from "~/ui/Button";
import { Dialog } from "~/ui/Dialog";
import { formatCost, formatCount, formatDuration } from "~/ui/formats";
import type { Values } from "~/ui/forms";
import { Checkbox, Form } from "~/ui/forms";
import { Loaded, Page } from "~/ui/Page";
import { FilePath } from "./FileCard";
import { ChecksBadge, FlagBadge, LineCounts, Response, Size } from "./facts";
import { IssueLead } from "./IssueLead";
import { Patch } from "./Patch";
import { type ChangedFile, isRival, type Proposal, reviewHref, useFilesOfEach, useProposals } from "./proposals";

const FIRST_OPEN = 8;
const PATHS_AT_ONCE = 100;

function RivalsForm({ issueKey, proposals, onDone }: { issueKey: string; proposals: Proposal[]; onDone?: () => void }) {
  const taking = [useIssue(issueKey).issue?.delegate, ...proposals.filter(isRival).map(({ session }) => session.agent)];
  const agents = useAssignables().filter(({ actor }) => actor.type === "agent");
  async function start({ all }: Values) {
    const named = all("agent");
    if (!named.length) throw new Error(t("Choose the agents to compare."));
    await api.post("/issues/{key}/compare", { key: issueKey, body: { agents: named, when_online: true } });
    await refresh("proposals", issueKey);
    onDone?.();
  }
  return (
    <Form onSubmit={start} submit={t("Start them")} onCancel={onDone}>
      <p className="text-soft">{t("Each agent does the whole issue on a branch of its own. You then keep one.")}</p>
      {agents.map(({ actor: { id, name }, refusal, online }) => {
        const already = taking.some((agent) => agent?.id === id);
        const hint = already ? t("Already on this issue") : (refusal ?? (!online && t("Starts when it is online")));
        const state = { defaultChecked: already, disabled: already || !!refusal };
        return <Checkbox key={`${id}/${already}`} name="agent" value={id} label={name} hint={hint} {...state} />;
      })}
    </Form>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div className="flex min-h-7 items-center justify-between gap-3">
      <dt className="text-xs text-muted">{name}</dt>
      <dd className="flex flex-wrap justify-end gap-2 text-xs tabular-nums">{children}</dd>
    </div>
  );
}

function RivalCard({ proposal }: { proposal: Proposal }) {
  const { session, branches, part } = proposal;
  const { usage, id } = session;
  const [, navigate] = useLocation();
  const keeping = useMutation({
    mutationFn: () => api.post("/sessions/{id}/keep", { id }),
    onSuccess: () => navigate(reviewHref(proposal)),
  });
  const checked = branches.filter(({ checks }) => checks !== "none");
  return (
    <section aria-label={session.agent.name} className="card flex min-w-0 flex-col">
      <div className="flex h-11 items-center gap-2 border-b px-3">
        <Link href={hrefOf(session)} className="mr-auto flex min-w-0 hover:underline">
          <ActorName actor={session.agent} />
        </Link>
        {part === "set_aside" ? <Badge>{t("Set aside")}</Badge> : <StateBadge session={session} />}
      </div>
      <dl className="border-b px-3 py-1.5">
        <Fact name={t("Checks")}>
          {checked.length ? checked.map((branch) => <ChecksBadge key={branch.repo} branch={branch} />) : "–"}
        </Fact>
        <Fact name={t("Changes")}>
          {branches.length ? branches.map((branch) => <Size key={branch.repo} branch={branch} />) : "–"}
        </Fact>
        <Fact name={t("Tests or build files changed")}>{branches.reduce((sum, { flagged }) => sum + flagged, 0)}</Fact>
        <Fact name={t("Time taken")}>{formatDuration(proposal.seconds)}</Fact>
        <Fact name={t("Cost")}>
          {formatCost(usage.cost_ticks)} ·{" "}
          {t("{{count}} tokens", { count: formatCount(usage.input_tokens + usage.output_tokens) })}
        </Fact>
      </dl>
      <div className="flex-1 p-3">
        <Response proposal={proposal} most={700} />
      </div>
      <div className="flex justify-end gap-1.5 p-2">
        <Link href={reviewHref(proposal)} className={buttonClass()}>
          <FileDiff />
          {t("Review")}
        </Link>
        {part && (
          <Button variant="primary" disabled={isLive(session) || keeping.isPending} onClick={() => keeping.mutate()}>
            <Check />
            {t("Keep this one")}
          </Button>
        )}
      </div>
    </section>
  );
}

const pathOf = ({ repo, path }: ChangedFile) => `${repo}/${path}`;

interface SameFileProps {
  file: ChangedFile;
  proposals: Proposal[];
  diffs: ChangedFile[][];
  startsOpen: boolean;
}

function SameFile({ file, proposals, diffs, startsOpen }: SameFileProps) {
  const [open, setOpen] = useState(startsOpen);
  return (
    <>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="col-span-full mt-1 flex h-7 items-center gap-2"
      >
        <ChevronRight className={clsx("size-3.5 text-muted", open && "rotate-90")} />
        <FilePath
          file={{ ...file, old_path: null, status: "modified" }}
          withRepo={proposals.some(({ branches }) => branches.length > 1)}
        />
        <FlagBadge file={file} />
      </button>
      {open &&
        proposals.map(({ session }, column) => {
          const files = diffs[column] ?? [];
          const index = files.findIndex((other) => pathOf(other) === pathOf(file));
          return (
            <div key={session.id} className="card min-w-0 self-start overflow-clip">
              <div className="flex h-8 items-center justify-between gap-2 px-3 text-xs text-muted">
                <span className="truncate">{session.agent.name}</span>
                {files[index] ? <LineCounts {...files[index]} /> : t("Unchanged")}
              </div>
              {index >= 0 && <Patch sessionId={session.id} files={files} index={index} />}
            </div>
          );
        })}
    </>
  );
}

function SideBySide({ proposals }: { proposals: Proposal[] }) {
  const diffs = useFilesOfEach(proposals).map(({ data }) => data ?? []);
  const [most, setMost] = useState(PATHS_AT_ONCE);
  const paths = [...new Map(diffs.flat().map((file) => [pathOf(file), file]))].sort(([a], [b]) => (a < b ? -1 : 1));
  return (
    <div tabIndex={0} className="min-h-0 flex-1 overflow-auto -outline-offset-2">
      <div
        className="grid min-w-min gap-x-3 gap-y-2 p-3 md:p-6"
        style={{ gridTemplateColumns: `repeat(${proposals.length}, minmax(20rem, 1fr))` }}
      >
        {proposals.map((proposal) => (
          <RivalCard key={proposal.session.id} proposal={proposal} />
        ))}
        {paths.slice(0, most).map(([path, file], at) => (
          <SameFile key={path} {...{ file, proposals, diffs }} startsOpen={at < FIRST_OPEN} />
        ))}
        {paths.length > most && <Button onClick={() => setMost(most + PATHS_AT_ONCE)}>{t("Show more files")}</Button>}
      </div>
    </div>
  );
}

export default function CompareScreen() {
  const key = useParams<{ key: string }>().key.toUpperCase();
  const query = useProposals(key);
  const proposals = query.data ?? [];
  const [adding, setAdding] = useState(false);
  const begun = proposals.length > 1;
  const add = begun && (
    <Button onClick={() => setAdding(true)}>
      <Plus />
      {t("Add agents")}
    </Button>
  );
  const close = () => setAdding(false);
  return (
    <Page
      title={t("Compare agents")}
      lead={<IssueLead issueKey={key} />}
      actions={add}
      layout={begun ? "fill" : "column"}
    >
      <Loaded query={query}>
        {() => (begun ? <SideBySide proposals={proposals} /> : <RivalsForm issueKey={key} proposals={proposals} />)}
      </Loaded>
      {adding && (
        <Dialog title={t("Add agents")} onClose={close}>
          <RivalsForm issueKey={key} proposals={proposals} onDone={close} />
        </Dialog>
      )}
    </Page>
  );
}
