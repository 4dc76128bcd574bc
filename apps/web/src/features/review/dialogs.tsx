import { Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "~/api/client";
import { refresh } from "~/api/queries";
import { t } from "~/app/i18n";
import { Notice } from "~/ui/Badge";
import { IconButton } from "~/ui/Button";
import { useDraft } from "~/ui/Composer";
import { Dialog } from "~/ui/Dialog";
import type { Values } from "~/ui/forms";
import { Checkbox, Form, SelectField, TextArea, TextField } from "~/ui/forms";
import { toast } from "~/ui/toasts";
import { type Draft, type Drafts, keyOf } from "./drafts";
import { BranchFacts } from "./facts";
import { visible } from "./patches";
import { headsOf, type Proposal } from "./proposals";

interface Props {
  proposal: Proposal;
  onClose: () => void;
}

/** Its line may have moved, so it goes as text. */
const asText = ({ path, quote, body }: Draft) => `${path}\n\n    ${quote}\n\n${body}`;

export function SendDialog({ proposal, drafts, onClose }: Props & { drafts: Drafts }) {
  const { id, agent } = proposal.session;
  const [text, setText] = useDraft(`review-text:${id}`, "");
  async function send() {
    const heads = headsOf(proposal);
    const { current = [], outdated = [] } = Object.groupBy(drafts.written, ({ head }) =>
      heads.includes(head) ? "current" : "outdated",
    );
    const comments = current.map(({ repo, path, side, line, body }) => ({ repo, path, side, line, body: body ?? "" }));
    const body = [text, ...outdated.map(asText)].join("\n\n");
    await api.post("/sessions/{id}/reviews", { id, body: { heads, comments, body } });
    drafts.clear();
    setText("");
    onClose();
    toast(t("Sent to {{name}}", { name: agent.name }));
  }
  return (
    <Dialog title={t("Ask {{name}} for changes", { name: agent.name })} onClose={onClose}>
      <Form onSubmit={send} submit={t("Send review")} onCancel={onClose}>
        <TextArea
          label={t("Overall comment")}
          hint={t("Click a line number to comment on that line. Everything goes to the agent as one message.")}
          value={text}
          required={!drafts.written.length}
          onChange={(event) => setText(event.target.value)}
        />
        {drafts.written.length > 0 && (
          <ul className="card divide-y">
            {drafts.written.map((draft) => (
              <li key={keyOf(draft) + draft.quote} className="flex items-center gap-2 py-2 pr-1.5 pl-3">
                <div className="min-w-0 flex-1">
                  <p className="truncate font-mono text-2xs text-muted">{`${visible(draft.path)}:${draft.line}`}</p>
                  <p className="line-clamp-2 wrap-anywhere">{draft.body}</p>
                </div>
                <IconButton label={t("Delete")} onClick={() => drafts.remove(draft)}>
                  <Trash2 />
                </IconButton>
              </li>
            ))}
          </ul>
        )}
      </Form>
    </Dialog>
  );
}

export function MergeDialog({ proposal, unsent, onClose }: Props & { unsent: number }) {
  // As they were when the dialog opened, so that a delivery meanwhile is refused and not merged unread.
  const [branches] = useState(proposal.branches.filter(({ unmerged }) => unmerged));
  const [squash, setSquash] = useDraft("squash", false);
  const { id, issue } = proposal.session;

  async function merge({ text, checked }: Values) {
    const options = {
      squash,
      message: text("message") || undefined,
      into: text("into") || undefined,
      despite_checks: checked("despite"),
    };
    try {
      for (const { repo, head } of branches)
        if (proposal.branches.some((now) => now.repo === repo && now.unmerged)) {
          const merged = await api.post("/sessions/{id}/merge", { id, body: { repo, head: head ?? "", ...options } });
          toast(t("Merged into {{target}}", { target: merged.target ?? "" }));
        }
    } finally {
      await refresh("proposals", issue);
    }
    onClose();
  }

  return (
    <Dialog title={t("Merge {{key}}", { key: issue ?? "" })} onClose={onClose}>
      <Form onSubmit={merge} submit={squash ? t("Squash and merge") : t("Merge")} onCancel={onClose}>
        {branches.map((branch) => (
          <div key={branch.repo} className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
            <span className="w-full truncate font-mono text-xs text-soft">
              {`${branch.repo} · ${branch.name} · ${branch.head?.slice(0, 8)}`}
            </span>
            <BranchFacts branch={branch} />
          </div>
        ))}
        <SelectField
          label={t("Commits")}
          value={String(squash)}
          onChange={(event) => setSquash(event.target.value === "true")}
          options={{ false: t("Keep the agent's commits"), true: t("Squash them into one") }}
        />
        {squash && <TextField name="message" label={t("Commit message")} placeholder={proposal.session.title} />}
        <TextField
          name="into"
          label={t("Into")}
          placeholder={t("The branch that the work started from")}
          hint={t("Your uncommitted edits stay as they are. The merge completes the issue.")}
        />
        {unsent > 0 && <Notice tone="warn">{t("You have line comments that the agent has not seen.")}</Notice>}
        {branches.some(({ checks }) => checks === "failed" || checks === "not_run") && (
          <Checkbox name="despite" required label={t("Merge although the checks have not passed")} />
        )}
      </Form>
    </Dialog>
  );
}
