import { useQuery } from "@tanstack/react-query";
import { Bell, BellOff } from "lucide-react";
import { api } from "~/api/client";
import { optimistic } from "~/api/queries";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { IconButton } from "~/ui/Button";

export function Subscription({ issueKey: key }: { issueKey: string }) {
  const queryKey = ["subscription", key];
  const { data: subscribed } = useQuery({
    queryKey,
    queryFn: async () => (await api.get("/issues/{key}/subscription", { key })).subscribed,
    meta: { refreshOn: ["subscription", "inbox", "issue", "comment"], issue: key },
  });
  const label = subscribed ? t("Unsubscribe") : t("Subscribe");
  const icon = subscribed ? <Bell /> : <BellOff />;
  const path = "/issues/{key}/subscription";
  const run = () =>
    optimistic(
      queryKey,
      () => !subscribed,
      () => (subscribed ? api.delete(path, { key }) : api.put(path, { key })),
    );
  useCommands([{ group: t("Issue"), label, icon, keys: ["shift+u"], run }]);
  return (
    <IconButton label={label} keys="shift+u" onClick={run}>
      {icon}
    </IconButton>
  );
}
