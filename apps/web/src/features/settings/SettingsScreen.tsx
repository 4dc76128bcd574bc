import clsx from "clsx";
import { ChevronLeft } from "lucide-react";
import { Suspense } from "react";
import { Link, Redirect, useParams } from "wouter";
import { t } from "~/app/i18n";
import { NotFound } from "~/app/Shell";
import { SidebarGroup, SidebarLink } from "~/app/Sidebar";
import { iconButtonClass } from "~/ui/Button";
import { Page, Scroller } from "~/ui/Page";
import { hrefOf, sections } from "./sections";

export default function SettingsScreen() {
  const { section: path } = useParams<{ section?: string }>();
  const open = sections().find((section) => hrefOf(section) === `/settings/${path}`);
  // A phone shows either the list of sections or one of them.
  if (!path && matchMedia("(width >= 48rem)").matches) return <Redirect to="/settings/profile" replace />;
  if (path && !open) return <NotFound />;
  const groups = { personal: t("Your account"), workspace: t("Workspace"), agents: t("Agents") };
  const back = (
    <Link href="/settings" aria-label={t("All settings")} className={clsx(iconButtonClass, "-ml-2 md:hidden")}>
      <ChevronLeft />
    </Link>
  );
  return (
    <Page title={t("Settings")} layout="fill" lead={open && back}>
      <div className="flex min-h-0 flex-1">
        <nav
          aria-label={t("Settings")}
          className={clsx(
            "flex w-full shrink-0 flex-col gap-5 overflow-y-auto px-2.5 py-4 md:w-48 md:border-r",
            open && "max-md:hidden",
          )}
        >
          {Object.entries(groups).map(([group, title]) => (
            <SidebarGroup key={group} title={title}>
              {sections()
                .filter(({ section }) => section === group)
                .map((entry) => (
                  <SidebarLink key={entry.path} href={hrefOf(entry)} icon={<entry.icon />} label={entry.label()} />
                ))}
            </SidebarGroup>
          ))}
        </nav>
        {open && (
          <Scroller key={open.path}>
            <div className="mx-auto flex max-w-4xl flex-col gap-10 p-4 md:p-8">
              <Suspense>
                <open.component />
              </Suspense>
            </div>
          </Scroller>
        )}
      </div>
    </Page>
  );
}
