import { Dialog } from "@base-ui/react/dialog";
import clsx from "clsx";
import { Check, ChevronDown, Keyboard, LogOut, Menu as MenuIcon, Plus, Search, SquarePen } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { signOut, viewer } from "~/api/viewer";
import { Avatar } from "~/ui/Avatar";
import { IconButton } from "~/ui/Button";
import { Menu } from "~/ui/Menu";
import { runKeys } from "./commands";
import { Contributed, contributions, type NavigationEntry } from "./features";
import { t } from "./i18n";

export const navigation = () => contributions("navigation").toSorted((a, b) => a.order - b.order);

function useIsOpen(href: string) {
  const [path] = useLocation();
  return path === href || path.startsWith(`${href}/`);
}

export function SidebarLink({
  href,
  icon,
  label,
  children,
}: {
  href: string;
  icon: ReactNode;
  label: string;
  children?: ReactNode;
}) {
  return (
    <Link
      href={href}
      aria-current={useIsOpen(href) ? "page" : undefined}
      className="flex h-7 shrink-0 items-center gap-2 rounded-md px-2 font-medium text-soft hover:bg-hover aria-[current]:bg-pressed aria-[current]:text-ink pointer-coarse:h-10 [&>.lucide]:text-muted"
    >
      {icon}
      <span className="min-w-0 flex-1 truncate">{label}</span>
      {children}
    </Link>
  );
}

export function SidebarGroup({ title, children }: { title?: string; children: ReactNode }) {
  return (
    <div className="flex flex-col gap-px">
      {title && <p className="px-2 pb-1 text-xs font-medium text-muted">{title}</p>}
      {children}
    </div>
  );
}

/** The number beside an entry of the sidebar. */
export function Count({ value, urgent }: { value: number | undefined; urgent?: boolean }) {
  if (!value) return null;
  const style = urgent ? "bg-accent-fill text-white" : "text-muted max-md:bg-pressed";
  return (
    <span className={clsx("block min-w-4.5 rounded-full px-1 text-center text-2xs tabular-nums", style)}>
      {value > 99 ? "99+" : value}
    </span>
  );
}

function Entries({ section, title }: { section: NavigationEntry["section"]; title?: string }) {
  const entries = navigation().filter((entry) => entry.section === section);
  return (
    entries.length > 0 && (
      <SidebarGroup title={title}>
        {entries.map(({ path, icon: Icon, label, Count }) => (
          <SidebarLink key={path} href={path} icon={<Icon />} label={label()}>
            {Count && <Count />}
          </SidebarLink>
        ))}
      </SidebarGroup>
    )
  );
}

export function Sidebar() {
  return (
    <nav aria-label={t("Main")} className="flex min-w-0 flex-1 flex-col">
      <div className="flex h-13 shrink-0 items-center gap-0.5 px-2.5 pt-2">
        <Menu
          align="start"
          trigger={
            <button
              type="button"
              className="mr-auto flex h-7 min-w-0 items-center gap-2 rounded-md px-1.5 font-semibold hover:bg-pressed"
            >
              <img src="/icon.svg" alt="" className="size-5" />
              <span className="truncate">{viewer.workspace.name}</span>
              <ChevronDown className="size-3 text-muted" />
            </button>
          }
          items={[
            ...viewer.workspaces.map(({ slug, name }) => ({
              label: name,
              icon: <Check className={slug === viewer.workspace.slug ? "" : "invisible"} />,
              run: () => location.assign(`/${slug}`),
            })),
            { label: t("New workspace"), icon: <Plus />, run: () => location.assign("/new-workspace") },
            { label: t("Sign out"), icon: <LogOut />, run: signOut },
          ]}
        />
        <IconButton label={t("Search")} keys="/" onClick={() => runKeys("/")}>
          <Search />
        </IconButton>
        <IconButton label={t("New issue")} keys="c" onClick={() => runKeys("c")} className="card text-ink">
          <SquarePen />
        </IconButton>
      </div>
      <div className="flex min-h-0 flex-1 flex-col gap-5 overflow-y-auto px-2.5 py-2">
        <Entries section="personal" />
        <Entries section="workspace" title={t("Workspace")} />
        <Contributed parts={contributions("sidebar")} props={{}} />
        <Entries section="agents" title={t("Operations")} />
      </div>
      <div className="flex h-12 shrink-0 items-center gap-2 pr-2.5 pl-4">
        <Avatar actor={viewer.member} />
        <span className="flex-1 truncate text-soft">{viewer.member.name}</span>
        <IconButton
          label={t("Keyboard shortcuts")}
          keys="?"
          onClick={() => runKeys("?")}
          className="pointer-coarse:hidden"
        >
          <Keyboard />
        </IconButton>
      </div>
    </nav>
  );
}

const tabClass =
  "relative flex flex-1 flex-col items-center justify-center gap-0.5 text-2xs font-medium text-muted aria-[current]:text-accent";

function Tab({ path, icon: Icon, label, Count }: NavigationEntry) {
  return (
    <Link href={path} aria-current={useIsOpen(path) ? "page" : undefined} className={tabClass}>
      <Icon className="size-5" />
      {label()}
      <span className="absolute top-1 left-1/2 ml-1.5">{Count && <Count />}</span>
    </Link>
  );
}

/** A phone's navigation: the main screens, and the whole sidebar as a drawer. */
export function TabBar() {
  const [open, setOpen] = useState(false);
  return (
    <nav
      aria-label={t("Tabs")}
      className="box-content flex h-13 shrink-0 border-t pb-[env(safe-area-inset-bottom)] md:hidden"
    >
      {navigation().map((entry) => entry.tab && <Tab key={entry.path} {...entry} />)}
      <Dialog.Root open={open} onOpenChange={setOpen}>
        <Dialog.Trigger className={tabClass}>
          <MenuIcon className="size-5" />
          {t("More")}
        </Dialog.Trigger>
        <Dialog.Portal>
          <Dialog.Backdrop className="fixed inset-0 bg-scrim" />
          <Dialog.Popup
            aria-label={t("Menu")}
            onClick={(event) => (event.target as Element).closest("a, button:not([aria-haspopup])") && setOpen(false)}
            className="fixed inset-y-0 left-0 flex w-72 bg-canvas shadow-float outline-none"
          >
            <Sidebar />
          </Dialog.Popup>
        </Dialog.Portal>
      </Dialog.Root>
    </nav>
  );
}
