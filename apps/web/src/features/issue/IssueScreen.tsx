import clsx from "clsx";
import { ChevronDown, ChevronUp, Sparkles } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useLocation, useParams, useSearchParams } from "wouter";
import type { Issue } from "~/api/resources";
import { useCommands } from "~/app/commands";
import { Contributed, contributions } from "~/app/features";
import { t } from "~/app/i18n";
import { cursor, origin, summoned } from "~/features/board/selection";
import { subjectOf } from "~/features/issues/choosers";
import { issueCommands, pickProperty } from "~/features/issues/commands";
import { Properties } from "~/features/issues/Properties";
import { useIssue } from "~/features/issues/replica";
import { sessions, useSessionsOf } from "~/features/sessions/replica";
import { SessionPanel } from "~/features/sessions/SessionPanel";
import { stateOf } from "~/features/sessions/state";
import { Avatar } from "~/ui/Avatar";
import { Button, IconButton } from "~/ui/Button";
import { Menu } from "~/ui/Menu";
import { Crumb, Failed, Loading, Page, Scroller } from "~/ui/Page";
import { Attachments } from "./Attachments";
import { Description, Title } from "./Description";
import { Relations } from "./Relations";
import { Subscription } from "./Subscription";
import { Timeline } from "./Timeline";

function SessionTab({ id, pressed, onClick }: { id: string; pressed: boolean; onClick: () => void }) {
  const session = sessions.useRow(id);
  return (
    session && (
      <Button variant="ghost" aria-pressed={pressed} onClick={onClick}>
        <Avatar actor={session.agent} size={16} />
        {session.agent.name}
        <span className="font-normal text-muted">{stateOf(session).label}</span>
      </Button>
    )
  );
}

function Details({ issue }: { issue: Issue }) {
  return (
    <Scroller>
      <article className="mx-auto flex max-w-196 flex-col gap-6 px-4 pt-5 pb-10 @2xl:px-10 @2xl:pt-8">
        <div className="flex flex-col gap-3">
          <Title issue={issue} />
          <Properties fields={issue} subject={subjectOf([issue.key])} />
        </div>
        <Description issue={issue} />
        <Attachments issue={issue} />
        <Relations issue={issue} />
        <Contributed parts={contributions("issuePanels")} props={{ issue }} />
        <Timeline issue={issue} />
      </article>
    </Scroller>
  );
}

interface IssueViewProps {
  issueKey: string;
  /** The session to start on. */
  session?: string | null;
  lead: ReactNode;
  actions: ReactNode;
}

/** The issue with its session beside it, or in a narrow space one of the two. */
export function IssueView({ issueKey, session, lead, actions }: IssueViewProps) {
  const { issue, error, refetch } = useIssue(issueKey);
  const [chosen, setChosen] = useState(session);
  const ids = useSessionsOf(issueKey);
  const shown = ids.find((id) => id === chosen) ?? ids[0];
  const commands = issueCommands(() => [issueKey]);
  useCommands(commands);
  useEffect(() => {
    if (issue) document.title = `${issue.key} ${issue.title} · Airside`;
  });

  const tabs = (pressed: string | null | undefined) =>
    ids.map((id) => <SessionTab key={id} id={id} pressed={id === pressed} onClick={() => setChosen(id)} />);
  const ownActions = (
    <>
      {issue && !issue.delegate && (
        <Button onClick={(event) => pickProperty([issueKey], "delegate", event.currentTarget)}>
          <Sparkles className="text-agent" />
          {t("Delegate")}
        </Button>
      )}
      {actions}
      <Subscription issueKey={issueKey} />
      <Menu label={t("Issue actions")} items={commands} />
    </>
  );

  return (
    <div className="@container flex min-h-0 min-w-0 flex-1 flex-col">
      <Page title={issueKey} lead={lead} actions={ownActions} layout="fill">
        {shown && (
          <div className="flex shrink-0 gap-1 overflow-x-auto border-b px-2.5 py-1.5 @4xl:hidden">
            <Button variant="ghost" aria-pressed={!chosen} onClick={() => setChosen(null)}>
              {t("Issue")}
            </Button>
            {tabs(chosen)}
          </div>
        )}
        <div className="flex min-h-0 flex-1">
          <div className={clsx("flex min-w-0 flex-1", chosen && shown && "@max-4xl:hidden")}>
            {issue ? <Details issue={issue} /> : error ? <Failed error={error} retry={refetch} /> : <Loading />}
          </div>
          {shown && (
            <aside
              aria-label={t("Session")}
              className={clsx(
                "flex w-full min-w-0 shrink-0 flex-col bg-sunken @4xl:w-[38%] @4xl:max-w-160 @4xl:border-l",
                !chosen && "@max-4xl:hidden",
              )}
            >
              {ids.length > 1 && (
                <div className="flex shrink-0 gap-1 overflow-x-auto border-b px-2.5 py-1.5 @max-4xl:hidden">
                  {tabs(shown)}
                </div>
              )}
              <SessionPanel key={shown} id={shown} />
            </aside>
          )}
        </div>
      </Page>
    </div>
  );
}

export function IssueScreen() {
  const key = useParams<{ key: string }>().key.toUpperCase();
  const [, navigate] = useLocation();
  const [parameters] = useSearchParams();
  const place = origin.keys.indexOf(key);
  const neighbour = (step: number) => (place < 0 ? undefined : origin.keys[place + step]);
  const go = (step: number) => neighbour(step) && navigate(`/issues/${neighbour(step)}`, { replace: true });

  function back() {
    cursor.set(key);
    summoned.set(place < 0 ? null : key);
    navigate(origin.href);
  }

  const group = t("Navigation");
  useCommands([
    { group, label: t("Back to the list"), keys: ["escape"], hidden: true, run: back },
    { group, label: t("Next issue"), keys: ["j"], hidden: true, run: () => go(1) },
    { group, label: t("Previous issue"), keys: ["k"], hidden: true, run: () => go(-1) },
  ]);

  const lead = <Crumb href={origin.href} label={t("Issues")} />;
  const steps = place >= 0 && (
    <span className="flex max-md:hidden">
      <IconButton label={t("Previous issue")} keys="k" disabled={!neighbour(-1)} onClick={() => go(-1)}>
        <ChevronUp />
      </IconButton>
      <IconButton label={t("Next issue")} keys="j" disabled={!neighbour(1)} onClick={() => go(1)}>
        <ChevronDown />
      </IconButton>
    </span>
  );
  return <IssueView key={key} issueKey={key} session={parameters.get("session")} lead={lead} actions={steps} />;
}
