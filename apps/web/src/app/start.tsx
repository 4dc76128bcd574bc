import { Building2 } from "lucide-react";
import { type ReactNode, Suspense } from "react";
import { Route, Router, Switch } from "wouter";
import { server, workspaceSlug } from "~/api/client";
import { useStatuses } from "~/api/directory";
import { connection, followFeed } from "~/api/feed";
import { queries } from "~/api/queries";
import { isSignedOut, leaveToSignIn, setViewer, signOut } from "~/api/viewer";
import { Button } from "~/ui/Button";
import { EmptyState, Failed } from "~/ui/Page";
import { contributions } from "./features";
import { t } from "./i18n";
import { Shell } from "./Shell";

const alone = (content: ReactNode) => <main className="flex h-full">{content}</main>;

function leaveIfSignedOut(error: unknown) {
  if (isSignedOut(error)) leaveToSignIn();
  return isSignedOut(error);
}

/** Resolves once the feed is open, so that no change falls between a first load and the first event. */
function openFeed() {
  return new Promise<void>((resolve) => {
    let missedTheStart = false;
    followFeed({
      onReady() {
        if (missedTheStart) location.reload();
        queries.refetchQueries({ predicate: (query) => query.state.status === "error", type: "active" });
        resolve();
      },
      onLost() {
        missedTheStart ||= connection.get() === "refused";
        server
          .get("/me")
          .then(
            ({ workspaces }) => workspaces.some(({ slug }) => slug === workspaceSlug()) || location.replace("/"),
            leaveIfSignedOut,
          );
        resolve();
      },
    });
  });
}

async function workspaceScreen() {
  const me = await server.get("/me");
  const named = (wanted: string | null) => me.workspaces.find(({ slug }) => slug === wanted);
  const workspace = workspaceSlug()
    ? named(workspaceSlug())
    : (named(localStorage.getItem("workspace")) ?? me.workspaces[0]);
  if (!workspace)
    return alone(
      <EmptyState
        icon={Building2}
        title={t("You are not a member of this workspace")}
        body={t("Ask one of its admins for an invitation, or sign in as someone else.")}
      >
        {me.workspaces.length > 0 && <Button onClick={() => location.assign("/")}>{t("Go home")}</Button>}
        <Button onClick={signOut}>{t("Sign out")}</Button>
      </EmptyState>,
    );
  if (!workspaceSlug()) history.replaceState(null, "", `/${workspace.slug}`);
  localStorage.setItem("workspace", workspace.slug);
  setViewer(me, workspace);
  await Promise.all([openFeed(), queries.prefetchQuery(useStatuses.options)]);
  return (
    <Router base={`/${workspace.slug}`}>
      <Shell />
    </Router>
  );
}

export async function firstScreen(): Promise<ReactNode> {
  const pages = contributions("publicRoutes");
  if (pages.some(({ path }) => path.split("/")[1] === workspaceSlug()))
    return (
      <Suspense>
        <Switch>
          {pages.map(({ path, component: Screen }) => (
            <Route key={path} path={path}>
              <Screen />
            </Route>
          ))}
        </Switch>
      </Suspense>
    );
  try {
    return await workspaceScreen();
  } catch (error) {
    return leaveIfSignedOut(error) ? null : alone(<Failed error={error as Error} retry={() => location.reload()} />);
  }
}
