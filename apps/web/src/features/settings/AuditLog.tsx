import { ScrollText } from "lucide-react";
import { useSearchParams } from "wouter";
import { api } from "~/api/client";
import { useActors } from "~/api/directory";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { ActorName } from "~/ui/Avatar";
import { byId, byName } from "~/ui/fields";
import { formatMoment } from "~/ui/formats";
import { Select } from "~/ui/forms";
import { EmptyState, Section } from "~/ui/Page";
import { ASIDE } from "~/ui/Table";
import { Log } from "./Log";

const TYPES =
  "account agent app connector enrolment invitation machine member repo secret sign_in skill token webhook workspace".split(
    " ",
  );

function Subject({ subject, data: { name, ...details } }: Resource["AuditEntry"]) {
  const text = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
  return (
    <div className="min-w-32 wrap-anywhere">
      {subject ?? (name ? text(name) : null)}
      <p className="text-xs text-muted">
        {Object.entries(details)
          .map(([field, value]) => `${field}: ${[value].flat().map(text).join(", ")}`)
          .join(" · ")}
      </p>
    </div>
  );
}

export default function AuditLog() {
  const [search, setSearch] = useSearchParams();
  const filters = { type: search.get("type") || undefined, actor: search.get("actor") || undefined };
  const filter = (name: keyof typeof filters, label: string, options: Record<string, string>) => (
    <Select
      aria-label={label}
      className="max-w-48"
      options={options}
      value={filters[name] ?? ""}
      onChange={({ target }) => setSearch({ ...Object.fromEntries(search), [name]: target.value }, { replace: true })}
    />
  );
  return (
    <Section title={t("Audit log")} description={t("Sign-ins, and every change to who and what has access.")}>
      <div className="flex gap-2">
        {filter("type", t("Event"), { "": t("All events"), ...byName([...TYPES, filters.type]) })}
        {filter("actor", t("Who"), { "": t("Anyone"), ...byId(useActors()) })}
      </div>
      <Log
        label={t("Audit log")}
        queryKey={["audit", filters]}
        page={(page) => api.get("/audit", { query: { ...filters, ...page } })}
        refreshOn={TYPES}
        rowKey={({ id }) => id}
        empty={
          <EmptyState icon={ScrollText} title={t("Nothing matches")} body={t("Choose another event or person.")} />
        }
        columns={[
          {
            header: t("Event"),
            cell: ({ type, actor, at }) => (
              <>
                <code className="text-xs">{type}</code>
                <p className="text-xs wrap-anywhere text-muted md:hidden">{`${actor.name} · ${formatMoment(at)}`}</p>
              </>
            ),
          },
          { header: t("Subject"), cell: (entry) => <Subject {...entry} /> },
          {
            header: t("Who"),
            className: ASIDE,
            cell: ({ actor }) => <ActorName actor={actor} className="max-w-48 align-middle" />,
          },
          { header: t("When"), className: `whitespace-nowrap ${ASIDE}`, cell: ({ at }) => formatMoment(at) },
        ]}
      />
    </Section>
  );
}
