import { MessagesSquare } from "lucide-react";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { ChatScreen } from "./ChatScreen";

export default {
  routes: [{ path: "/chats/:id?", component: ChatScreen }],
  navigation: [
    {
      path: "/chats",
      label: () => t("Chat"),
      icon: MessagesSquare,
      section: "personal",
      order: 40,
      keys: "g c",
      tab: true,
    },
  ],
} satisfies Feature;
