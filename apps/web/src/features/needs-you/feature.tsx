import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CheckCheck, Radar, SquarePen } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api, everyRow } from "~/api/client";
import { useCommands } from "~/app/commands";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { Count } from "~/app/Sidebar";
import { showNewIssue } from "~/features/issues/NewIssue";
import { FirstRun, useFirstRun } from "~/features/onboarding/FirstRun";
import { Doing } from "~/features/sessions/Doing";
import { isLive, liveSessionsQuery, sessions } from "~/features/sessions/replica";
import { hrefOf } from "~/features/sessions/state";
import { Avatar } from "~/ui/Avatar";
import { Button } from "~/ui/Button";
import { EmptyState, Loaded, Page } from "~/ui/Page";
import { keyOf, NeedCard } from "./NeedCard";
import { PushButton } from "./push";

const CARDS_AT_ONCE = 20;
/** As many as the sidebar counts. It loads them on every screen, and after most events. */
const COUNTED = 100;

function useNeeds(all = false) {
  return useQuery({
    queryKey: ["needs-you", all],
    queryFn: async () =>
      all
        ? everyRow((query) => api.get("/needs-you", { query }))
        : (await api.get("/needs-you", { query: { limit: COUNTED } })).items,
    placeholderData: keepPreviousData,
    meta: { refreshOn: ["issue", "task", "session", "machine", "note"] },
  });
}

function AtWork() {
  useQuery(liveSessionsQuery);
  sessions.useVersion();
  const working = sessions.all().filter((session) => isLive(session) && !session.question);
  if (!working.length) return null;
  return (
    <section aria-label={t("At work now")}>
      <h2 className="mb-2 text-xs font-medium text-muted">{t("At work now")}</h2>
      <ul className="card divide-y overflow-clip">
        {working.slice(0, 30).map((session) => (
          <li key={session.id}>
            <Link
              href={hrefOf(session)}
              className="flex h-10 items-center gap-2.5 px-4 -outline-offset-2 hover:bg-hover"
            >
              <Avatar actor={session.agent} labelled />
              <span className="shrink-0 text-muted empty:hidden">{session.issue}</span>
              <span className="flex-1 truncate font-medium">{session.title}</span>
              <Doing session={session} className="md:w-2/5 max-md:[&>span]:sr-only" />
            </Link>
          </li>
        ))}
      </ul>
    </section>
  );
}

function step(by: number) {
  const cards = [...document.querySelectorAll<HTMLElement>("[data-need]")];
  const current = cards.findIndex((card) => card.contains(document.activeElement));
  cards[current < 0 ? 0 : current + by]?.querySelector("a")?.focus();
}

function NeedsYou() {
  const [shown, setShown] = useState(CARDS_AT_ONCE);
  const needs = useNeeds(shown >= COUNTED);
  const firstRun = useFirstRun();
  useCommands([
    { group: t("Navigation"), label: t("Next"), keys: ["j"], hidden: true, run: () => step(1) },
    { group: t("Navigation"), label: t("Previous"), keys: ["k"], hidden: true, run: () => step(-1) },
  ]);
  return (
    <Page title={t("Needs you")} actions={<PushButton />}>
      {firstRun.shown && <FirstRun {...firstRun} />}
      <Loaded query={needs}>
        {(rows) =>
          rows.length ? (
            <div className="flex flex-col gap-3">
              {rows.slice(0, shown).map((need) => (
                <NeedCard key={keyOf(need)} need={need} />
              ))}
              {rows.length > shown && (
                <Button className="self-center" onClick={() => setShown(shown + CARDS_AT_ONCE)}>
                  {t("Show more")}
                </Button>
              )}
            </div>
          ) : (
            !firstRun.shown && (
              <EmptyState
                icon={CheckCheck}
                title={t("Nothing needs you")}
                body={t("Questions, approvals, failures and work to review land here. Meanwhile, delegate something.")}
              >
                <Button onClick={() => showNewIssue()}>
                  <SquarePen />
                  {t("New issue")}
                </Button>
              </EmptyState>
            )
          )
        }
      </Loaded>
      <AtWork />
    </Page>
  );
}

const NeedsCount = () => <Count urgent value={useNeeds().data?.length} />;

export default {
  routes: [{ path: "/", component: NeedsYou }],
  navigation: [
    {
      path: "/",
      label: () => t("Needs you"),
      icon: Radar,
      section: "personal",
      order: 10,
      keys: "g n",
      Count: NeedsCount,
      tab: true,
    },
  ],
} satisfies Feature;
