import { useQuery } from "@tanstack/react-query";
import { ScanSearch } from "lucide-react";
import { api } from "~/api/client";
import { useActors, useRepos } from "~/api/directory";
import { optimistic } from "~/api/queries";
import { t } from "~/app/i18n";
import { byId } from "~/ui/fields";
import { Select } from "~/ui/forms";
import { EmptyState, Section } from "~/ui/Page";
import { Table } from "~/ui/Table";

function Choice({ name }: { name: string }) {
  const queryKey = ["reviewer", name];
  const { data } = useQuery({
    queryKey,
    queryFn: async () => (await api.get("/repos/{name}/reviewer", { name })).agent?.id ?? "",
    meta: { refreshOn: ["repo"] },
  });
  const agents = useActors().filter(({ type }) => type === "agent");
  const choose = (id: string) =>
    optimistic(
      queryKey,
      () => id,
      () => api.put("/repos/{name}/reviewer", { name, body: { agent: id || null } }),
    );
  return (
    <Select
      aria-label={t("Reviewer of {{name}}", { name })}
      value={data ?? ""}
      disabled={data === undefined}
      onChange={(event) => choose(event.target.value)}
      options={{ "": t("No reviewer"), ...byId(agents) }}
    />
  );
}

export default function Reviewers() {
  return (
    <Section
      title={t("Reviewers")}
      description={t(
        "A reviewer agent reads each finished branch before you do, and can send it back. It never merges.",
      )}
    >
      <Table
        label={t("Reviewers")}
        rows={useRepos()}
        rowKey={({ id }) => id}
        columns={[
          { header: t("Repository"), cell: ({ name }) => name },
          { header: t("Agent"), cell: ({ name }) => <Choice name={name} />, className: "w-1/2" },
        ]}
        empty={
          <EmptyState
            icon={ScanSearch}
            title={t("No reviewer")}
            body={t("Add a repository first, then choose its reviewer here.")}
          />
        }
      />
    </Section>
  );
}
