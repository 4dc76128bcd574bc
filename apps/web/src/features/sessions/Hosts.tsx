import { useMutation, useQuery } from "@tanstack/react-query";
import { ShieldAlert, ShieldCheck } from "lucide-react";
import { api } from "~/api/client";
import { queries } from "~/api/queries";
import type { Resource, Session } from "~/api/resources";
import { t } from "~/app/i18n";
import { Button } from "~/ui/Button";

type Network = Resource["SessionNetwork"];

function RefusedHost({ id, host, mayAllow }: { id: string; host: string; mayAllow: boolean }) {
  const allowing = useMutation({
    mutationFn: () => api.post("/sessions/{id}/hosts", { id, body: { host } }),
    onSuccess: (network) => queries.setQueryData(["hosts", id], network),
  });
  return (
    <li className="flex min-h-7 items-center justify-between gap-3">
      <code className="min-w-0 text-xs wrap-anywhere">{host}</code>
      {mayAllow && (
        <Button
          aria-label={t("Allow {{host}}", { host })}
          disabled={allowing.isPending}
          onClick={() => allowing.mutate()}
        >
          {t("Allow")}
        </Button>
      )}
    </li>
  );
}

function causeOf({ enforced, outside_text, repos }: Network) {
  if (!enforced) return t("It should keep to an allow-list, but no sandbox holds it to that.");
  return outside_text
    ? t("It keeps to an allow-list, since it holds text from outside.")
    : t("It keeps to an allow-list, as {{repos}} asks.", { repos: repos.join(", ") });
}

/** Says that a session keeps to an allow-list, with a button for each host that it was refused. */
export function Hosts({ session: { id, issue, task } }: { session: Session }) {
  const { data: network } = useQuery({
    queryKey: ["hosts", id],
    queryFn: () => api.get("/sessions/{id}/hosts", { id }),
    enabled: !!task,
    staleTime: 0,
    meta: { refreshOn: ["session.host", "session.prompted", "task.running"], issue: issue ?? undefined },
  });
  if (!network?.restricted) return null;
  const { refused_hosts, allowed_hosts, objection, enforced } = network;
  const Shield = enforced ? ShieldCheck : ShieldAlert;
  return (
    <section aria-label={t("Allow-list")} className="flex flex-col gap-2">
      <details className="px-1 text-xs text-muted">
        <summary className="flex cursor-pointer items-center gap-2">
          <Shield className="size-3.5 shrink-0" />
          {causeOf(network)}
        </summary>
        <p className="mt-1 max-h-24 overflow-y-auto pl-5.5 wrap-anywhere">
          {[t("The model's provider, package registries"), ...allowed_hosts].join(", ")}
        </p>
      </details>
      {refused_hosts.length > 0 && (
        <div className="max-h-[25dvh] overflow-y-auto rounded-lg border border-warn/30 bg-warn-wash px-3 py-2">
          <p className="font-medium">{t("The agent was refused these hosts")}</p>
          <ul className="mt-1 flex flex-col gap-1">
            {refused_hosts.map((host) => (
              <RefusedHost key={host} id={id} host={host} mayAllow={!objection} />
            ))}
          </ul>
          {objection && <p className="text-xs text-soft">{objection}</p>}
        </div>
      )}
    </section>
  );
}
