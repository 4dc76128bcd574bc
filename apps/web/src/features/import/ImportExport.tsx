import { skipToken, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState } from "react";
import { api, workspaceUrl } from "~/api/client";
import { t } from "~/app/i18n";
import { Notice } from "~/ui/Badge";
import { buttonClass } from "~/ui/Button";
import { SelectField, TextField } from "~/ui/forms";
import { Loading, Section } from "~/ui/Page";
import { Preview } from "./Preview";

type DateOrder = "day-first" | "month-first";

function Import() {
  const [chosen, setChosen] = useState<{ file?: File; at: number }>();
  const [dates, setDates] = useState<DateOrder>();
  const file = chosen?.file;
  const { data, error, isFetching } = useQuery({
    queryKey: ["import-preview", chosen?.at, dates],
    queryFn: file ? ({ signal }) => api.post("/imports", { query: { dates }, body: file, signal }) : skipToken,
    staleTime: "static",
    gcTime: 0,
    retry: false,
  });
  return (
    <Section
      title={t("Import issues")}
      description={t("A CSV or xlsx file from Linear, Jira or a spreadsheet, or Airside's own export.")}
    >
      <div className="grid items-start gap-3 sm:grid-cols-[2fr_1fr]">
        <TextField
          label={t("File to import")}
          hint={t("It needs a Title column. Nothing changes until you confirm, and no agent is started.")}
          type="file"
          accept=".csv,.tsv,.txt,.xlsx,.jsonl"
          className="file:mr-3 file:h-full file:font-medium"
          // So that choosing the same file again, once it is corrected, counts as a change.
          onClick={({ currentTarget }) => {
            currentTarget.value = "";
          }}
          onChange={({ target, timeStamp }) => setChosen({ file: target.files?.[0], at: timeStamp })}
        />
        <SelectField
          label={t("Dates such as 01/02/2030")}
          options={{ "": t("As the file shows"), "day-first": t("Day first"), "month-first": t("Month first") }}
          onChange={({ target }) => setDates((target.value || undefined) as DateOrder | undefined)}
        />
      </div>
      {isFetching && <Loading />}
      {error && <Notice tone="bad">{error.message}</Notice>}
      {data && <Preview key={data.id} previewed={data} />}
    </Section>
  );
}

function Export() {
  const kinds = { issues: t("Issues"), comments: t("All comments") };
  const formats = { csv: "CSV", jsonl: "JSON Lines" };
  return (
    <Section title={t("Export issues")} description={t("CSV opens in a spreadsheet. JSON Lines has every field.")}>
      <div className="flex flex-wrap gap-2">
        {Object.entries(kinds).flatMap(([kind, what]) =>
          Object.entries(formats).map(([format, how]) => (
            <a
              key={kind + format}
              href={`${workspaceUrl()}/exports/${kind}?format=${format}`}
              download
              className={buttonClass()}
            >
              <Download />
              {what} · {how}
            </a>
          )),
        )}
      </div>
    </Section>
  );
}

export default function ImportExport() {
  return (
    <>
      <Import />
      <Export />
    </>
  );
}
