import { useQuery } from "@tanstack/react-query";
import { Inbox } from "lucide-react";
import { api } from "~/api/client";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { Count } from "~/app/Sidebar";
import { InboxScreen } from "./InboxScreen";

function UnreadCount() {
  const { data } = useQuery({
    queryKey: ["inbox-count"],
    queryFn: () => api.get("/inbox/count"),
    meta: { refreshOn: ["inbox"] },
  });
  return <Count value={data?.unread} />;
}

export default {
  routes: [{ path: "/inbox/:id?", component: InboxScreen }],
  navigation: [
    {
      path: "/inbox",
      label: () => t("Inbox"),
      icon: Inbox,
      section: "personal",
      order: 20,
      keys: "g i",
      Count: UnreadCount,
      tab: true,
    },
  ],
} satisfies Feature;
