import { Compass, WifiOff } from "lucide-react";
import { Component, type ReactNode, Suspense, useEffect } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { connection } from "~/api/feed";
import { buttonClass } from "~/ui/Button";
import { DialogHost } from "~/ui/Dialog";
import { EmptyState, Failed, Page } from "~/ui/Page";
import { runShortcut } from "./commands";
import { Contributed, contributions } from "./features";
import { t } from "./i18n";
import { Sidebar, TabBar } from "./Sidebar";

/** Also catches a screen whose script is gone because the server was upgraded. */
class Guard extends Component<{ path: string; children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};
  static getDerivedStateFromError = (error: Error) => ({ error });

  componentDidUpdate(previous: { path: string }) {
    if (previous.path !== this.props.path && this.state.error) this.setState({ error: undefined });
  }

  render() {
    return this.state.error ? <Failed error={this.state.error} retry={() => location.reload()} /> : this.props.children;
  }
}

export function NotFound() {
  return (
    <Page title={t("Page not found")}>
      <EmptyState
        icon={Compass}
        title={t("There is nothing at this address")}
        body={t("Check the link, or start again from the home page.")}
      >
        <Link href="/" className={buttonClass()}>
          {t("Go home")}
        </Link>
      </EmptyState>
    </Page>
  );
}

function Offline() {
  const notices: Partial<Record<ReturnType<typeof connection.get>, string>> = {
    offline: t("Offline. Reconnecting…"),
    refused: t("Live updates cannot connect. A proxy in front of Airside must pass WebSockets and the Host header."),
  };
  const offline = notices[connection.useValue()];
  return (
    <div role="status">
      {offline && (
        <p className="flex items-center justify-center gap-2 border-b bg-warn-wash px-3 py-1.5 text-xs font-medium text-warn">
          <WifiOff />
          {offline}
        </p>
      )}
    </div>
  );
}

export function Shell() {
  const [path] = useLocation();
  useEffect(() => {
    addEventListener("keydown", runShortcut);
    return () => removeEventListener("keydown", runShortcut);
  }, []);
  return (
    <div className="flex h-full max-md:flex-col">
      <button
        type="button"
        onClick={() => document.querySelector("main")?.focus()}
        className="floating fixed top-2 left-2 z-10 px-3 py-2 not-focus:sr-only"
      >
        {t("Skip to content")}
      </button>
      <Contributed parts={contributions("residents")} props={{}} />
      <div className="flex w-58 shrink-0 max-md:hidden">
        <Sidebar />
      </div>
      <main
        tabIndex={-1}
        className="relative flex min-h-0 min-w-0 flex-1 flex-col overflow-clip bg-panel outline-none md:my-2 md:mr-2 md:rounded-lg md:border md:shadow-card"
      >
        <Offline />
        <Guard path={path}>
          <Suspense>
            <Switch>
              {contributions("routes").map(({ path, component: Screen }) => (
                <Route key={path} path={path}>
                  <Screen />
                </Route>
              ))}
              <Route component={NotFound} />
            </Switch>
          </Suspense>
        </Guard>
      </main>
      <TabBar />
      <DialogHost />
    </div>
  );
}
