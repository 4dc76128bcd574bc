import { Focus, SquareKanban } from "lucide-react";
import { useMemo } from "react";
import { useParams } from "wouter";
import { viewer } from "~/api/viewer";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { NotFound } from "~/app/Shell";
import { Loaded } from "~/ui/Page";
import { IssuesScreen } from "./IssuesScreen";
import { SavedViewLinks, useSavedViews } from "./SavedViews";

const AllIssues = () => <IssuesScreen title={t("Issues")} />;

function MyIssues() {
  return <IssuesScreen title={t("My issues")} scope={useMemo(() => ({ assignee: [viewer.member.id] }), [])} />;
}

function SavedViewScreen() {
  const { id } = useParams();
  return (
    <Loaded query={useSavedViews()}>
      {(views) => {
        const view = views.find((each) => each.id === id);
        return view ? <IssuesScreen key={id} title={view.name} savedView={view} /> : <NotFound />;
      }}
    </Loaded>
  );
}

export default {
  routes: [
    { path: "/issues", component: AllIssues },
    { path: "/my-issues", component: MyIssues },
    { path: "/views/:id", component: SavedViewScreen },
  ],
  navigation: [
    { path: "/my-issues", label: () => t("My issues"), icon: Focus, section: "personal", order: 30, keys: "g m" },
    {
      path: "/issues",
      label: () => t("Issues"),
      icon: SquareKanban,
      section: "workspace",
      order: 50,
      keys: "g b",
      tab: true,
    },
  ],
  sidebar: [SavedViewLinks],
} satisfies Feature;
