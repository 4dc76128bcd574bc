import { useMutation } from "@tanstack/react-query";
import { Send } from "lucide-react";
import { api } from "~/api/client";
import { refresh } from "~/api/queries";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { Badge } from "~/ui/Badge";
import { Button } from "~/ui/Button";
import { formatMoment, Time } from "~/ui/formats";
import { EmptyState } from "~/ui/Page";
import { ASIDE, RowName } from "~/ui/Table";
import { Log } from "./Log";

type Delivery = Resource["Delivery"];

function Outcome({ state, attempts, next_attempt_at }: Delivery) {
  const labels = { pending: t("Pending"), delivered: t("Delivered"), failed: t("Failed") };
  const tones = { pending: "warn", delivered: "good", failed: "bad" } as const;
  return (
    <div className="flex flex-col items-start gap-0.5 text-xs wrap-anywhere text-muted">
      <Badge tone={tones[state]}>{labels[state]}</Badge>
      {attempts.map(({ at, status, error, milliseconds }) => (
        <p key={at} title={formatMoment(at)}>
          {[status && `HTTP ${status}`, error, `${milliseconds} ms`].filter(Boolean).join(" · ")}
        </p>
      ))}
      {next_attempt_at && attempts.length > 0 && (
        <p>{t("Next try: {{time}}", { time: formatMoment(next_attempt_at) })}</p>
      )}
    </div>
  );
}

/** What was sent to a webhook, or with none to the viewer. The feed does not tell of deliveries, so it polls. */
export function Deliveries({ webhook: name }: { webhook?: string }) {
  const retry = useMutation({
    mutationFn: (ids: { name: string; id: string }) => api.post("/webhooks/{name}/deliveries/{id}/retry", ids),
    onSuccess: () => refresh("deliveries"),
  });
  return (
    <Log
      label={t("Deliveries")}
      queryKey={["deliveries", name]}
      page={(query) =>
        name ? api.get("/webhooks/{name}/deliveries", { name, query }) : api.get("/notifications/deliveries", { query })
      }
      everyMs={2000}
      rowKey={({ id }) => id}
      empty={<EmptyState icon={Send} title={t("Nothing was sent yet")} body={t("Send a test to see it here.")} />}
      columns={[
        { header: t("Event"), cell: ({ event, channel }) => <RowName name={event} detail={!name && channel} /> },
        { header: t("Status"), cell: (delivery) => <Outcome {...delivery} /> },
        { header: t("When"), className: ASIDE, cell: ({ created_at }) => <Time at={created_at} /> },
        {
          cell: ({ id, state }) =>
            name &&
            state !== "pending" && <Button onClick={() => retry.mutate({ name, id })}>{t("Send again")}</Button>,
        },
      ]}
    />
  );
}
