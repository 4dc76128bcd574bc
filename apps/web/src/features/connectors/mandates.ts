import { useQuery } from "@tanstack/react-query";
import { api } from "~/api/client";
import { t } from "~/app/i18n";

export const scopes = () => ({
  answer: t("Answer only"),
  change: t("Change a branch"),
  pull_request: t("Open a pull request"),
});

/** An issue's mandate and pull requests. Each change to them comes with a comment or a merge. */
export const useOutside = (key: string) =>
  useQuery({
    queryKey: ["outside", key],
    queryFn: () => api.get("/issues/{key}/outside", { key }),
    meta: { refreshOn: ["comment.created", "session.merged"], issue: key },
  }).data;
