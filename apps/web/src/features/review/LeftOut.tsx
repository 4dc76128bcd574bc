import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { api } from "~/api/client";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { isLive } from "~/features/sessions/replica";
import { Badge, Notice } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { Dialog } from "~/ui/Dialog";
import { formatBytes } from "~/ui/formats";
import { Form } from "~/ui/forms";
import { Failed } from "~/ui/Page";
import { toast } from "~/ui/toasts";
import { LeftOutBadge } from "./facts";
import { visible } from "./patches";
import { type Proposal, useLeftOut } from "./proposals";

type Entry = Resource["LeftOutPath"];
type Choice = { entry: Entry; path: string };

const FIRST_ROWS = 12;

const reasonOf = ({ reason }: Entry) =>
  ({
    dependencies: t("Dependencies"),
    cache: t("Cache"),
    build: t("Build output"),
    setup: t("Made by the setup"),
    check: t("Made by a check"),
    ignored: t("Ignored by git"),
    rejected: t("Rejected by git"),
  })[reason];

function sizeOf({ path, files, bytes, partly_counted }: Entry) {
  const count = files === 1 ? t("1 file") : t("{{count}} files", { count: files });
  const size = path.endsWith("/") ? `${count}, ${formatBytes(bytes)}` : formatBytes(bytes);
  return partly_counted ? t("Over {{size}}", { size }) : size;
}

function TakeInDialog({ proposal, choice, onClose }: { proposal: Proposal; choice: Choice; onClose: () => void }) {
  const { entry, path } = choice;
  const judged = proposal.branches.some(({ checks, approved_by }) => checks === "passed" || approved_by.length);
  async function take() {
    await api.post("/sessions/{id}/take-in", { id: proposal.session.id, body: { repo: entry.repo, paths: [path] } });
    onClose();
    toast(t("Taken in"));
  }
  return (
    <Dialog title={t("Take in")} onClose={onClose}>
      <Form onSubmit={take} submit={t("Take in")} onCancel={onClose}>
        <p className="wrap-anywhere">
          {t("Commit {{path}} ({{size}}) to the branch? It stays there through follow-ups.", {
            path: visible(path),
            size: path === entry.path ? sizeOf(entry) : t("1 file"),
          })}
        </p>
        {judged && (
          <Notice tone="warn">{t("Checks and approvals were of the commit before, and will no longer count.")}</Notice>
        )}
      </Form>
    </Dialog>
  );
}

function Row({ entry, prefix, choose }: { entry: Entry; prefix: string; choose?: (choice: Choice) => void }) {
  const takeButton = (path: string) => (
    <Button
      variant="ghost"
      disabled={!choose || entry.reason === "rejected"}
      aria-label={t("Take in {{path}}", { path: visible(path) })}
      onClick={() => choose?.({ entry, path })}
    >
      {t("Take in")}
    </Button>
  );
  return (
    <li className="py-1 pr-1 pl-8 text-xs @max-2xl:pl-2.5">
      <div className="flex items-center gap-2">
        <div className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2.5 gap-y-1">
          <span className="font-mono wrap-anywhere">{prefix + visible(entry.path)}</span>
          <Badge tone={entry.own_files.length ? "warn" : "neutral"}>{reasonOf(entry)}</Badge>
          <span className="text-muted tabular-nums @2xl:ml-auto">{sizeOf(entry)}</span>
        </div>
        {takeButton(entry.path)}
      </div>
      {entry.own_files
        .filter((path) => path !== entry.path)
        .map((path) => (
          <div key={path} className="flex items-center gap-2 pl-4">
            <span className="min-w-0 flex-1 font-mono wrap-anywhere text-soft">{visible(path)}</span>
            {takeButton(path)}
          </div>
        ))}
    </li>
  );
}

/** What the worktree holds beside the branch. It starts open if the agent wrote some of it, or if it is all there is. */
export function LeftOut({ proposal }: { proposal: Proposal }) {
  const query = useLeftOut(proposal);
  const [open, setOpen] = useState(proposal.left_out_own > 0 || !proposal.branches.length);
  const [all, setAll] = useState(false);
  const [choice, setChoice] = useState<Choice>();
  const entries = query.data ?? [];
  const severalRepos = entries.some(({ repo }) => repo !== entries[0]?.repo);
  if (!proposal.left_out) return null;
  return (
    <section aria-label={t("Left out of the branch")} className="card overflow-clip">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex h-9 w-full items-center gap-2 px-2.5 text-xs hover:bg-hover"
      >
        <ChevronRight className={clsx("size-3.5 text-muted", open && "rotate-90")} />
        <span className="shrink-0 font-medium">{t("Left out of the branch")}</span>
        <Badge>{proposal.left_out}</Badge>
        {!open && <LeftOutBadge proposal={proposal} />}
        {!open && (
          <span className="truncate font-mono text-muted">
            {entries
              .slice(0, FIRST_ROWS)
              .map(({ path }) => visible(path))
              .join(", ")}
          </span>
        )}
      </button>
      {open && query.error && <Failed error={query.error} retry={query.refetch} />}
      {open && (
        <ul className="divide-y border-t">
          {entries.slice(0, all ? undefined : FIRST_ROWS).map((entry) => (
            <Row
              key={`${entry.repo}/${entry.path}`}
              entry={entry}
              prefix={severalRepos ? `${entry.repo}: ` : ""}
              choose={isLive(proposal.session) ? undefined : setChoice}
            />
          ))}
          {!all && entries.length > FIRST_ROWS && (
            <li className="p-1">
              <Button variant="ghost" onClick={() => setAll(true)}>
                {t("Show all {{count}}", { count: entries.length })}
              </Button>
            </li>
          )}
        </ul>
      )}
      {choice && <TakeInDialog proposal={proposal} choice={choice} onClose={() => setChoice(undefined)} />}
    </section>
  );
}
