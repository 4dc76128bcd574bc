import { useMutation } from "@tanstack/react-query";
import { Plug } from "lucide-react";
import { Link } from "wouter";
import { api } from "~/api/client";
import { refresh } from "~/api/queries";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { Log } from "~/features/settings/Log";
import { Badge } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { Dialog, showDialog } from "~/ui/Dialog";
import { Time } from "~/ui/formats";
import { EmptyState } from "~/ui/Page";
import { ASIDE, RowName } from "~/ui/Table";

function Outcome({ outcome, reason, issue, leave }: Resource["LoggedTrigger"] & { leave: () => void }) {
  const labels = {
    pending: t("Pending"),
    triaging: t("In triage"),
    accepted: t("Started work"),
    followed_up: t("Followed up"),
    applied: t("Applied"),
    unaddressed: t("Not addressed"),
    ignored: t("Ignored"),
  };
  return (
    <div className="flex flex-col items-start gap-0.5 text-xs wrap-anywhere text-muted">
      <span className="flex items-center gap-2">
        <Badge tone={issue ? "good" : undefined}>{labels[outcome]}</Badge>
        {issue && (
          <Link href={`/issues/${issue}`} onClick={leave}>
            {issue}
          </Link>
        )}
      </span>
      {reason}
    </div>
  );
}

/** Why each trigger did or did not start work. The feed does not tell of triggers, so it polls. */
function Triggers({ name, close }: { name: string; close: () => void }) {
  const retry = useMutation({
    mutationFn: (seq: number) => api.post("/connectors/{name}/triggers/{seq}/retry", { name, seq }),
    onSuccess: () => refresh("triggers"),
  });
  return (
    <Log
      label={t("Trigger log")}
      queryKey={["triggers", name]}
      page={(query) => api.get("/connectors/{name}/triggers", { name, query })}
      everyMs={2000}
      rowKey={({ id }) => id}
      empty={
        <EmptyState icon={Plug} title={t("Nothing has arrived yet")} body={t("Mention Airside there to start.")} />
      }
      columns={[
        {
          header: t("Request"),
          cell: ({ summary, kind, sender }) => <RowName name={summary || kind} detail={sender} />,
        },
        { header: t("Status"), cell: (trigger) => <Outcome {...trigger} leave={close} /> },
        { header: t("When"), className: ASIDE, cell: ({ created_at }) => <Time at={created_at} /> },
        {
          cell: ({ seq, outcome }) =>
            outcome === "ignored" && <Button onClick={() => retry.mutate(seq)}>{t("Judge again")}</Button>,
        },
      ]}
    />
  );
}

export const showTriggers = (title: string, connector: string) =>
  showDialog((close) => (
    <Dialog wide title={title} onClose={close}>
      <Triggers name={connector} close={close} />
    </Dialog>
  ));
