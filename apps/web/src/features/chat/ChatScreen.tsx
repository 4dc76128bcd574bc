import { useQuery } from "@tanstack/react-query";
import { ChevronDown, Plus, Sparkles, SquarePen, Trash2 } from "lucide-react";
import { Link, useLocation, useParams } from "wouter";
import { api, everyRow } from "~/api/client";
import { useAssignables } from "~/api/directory";
import type { Session } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { useCommands } from "~/app/commands";
import { t } from "~/app/i18n";
import { useStored } from "~/app/store";
import { Conversation, SessionActions, SessionCost } from "~/features/sessions/Conversation";
import { latestFirst, sessions, useSession } from "~/features/sessions/replica";
import { doingOf, lineOf, StateBadge } from "~/features/sessions/state";
import { AgentBadge, Avatar } from "~/ui/Avatar";
import { Button, buttonClass } from "~/ui/Button";
import { Composer } from "~/ui/Composer";
import { Dialog, showDialog } from "~/ui/Dialog";
import { showConfirmation } from "~/ui/dialogs";
import { Time } from "~/ui/formats";
import type { Values } from "~/ui/forms";
import { Checkbox, Form, TextField } from "~/ui/forms";
import { EmptyState, Failed, Loaded, Loading, Page, Scroller } from "~/ui/Page";
import { Picker } from "~/ui/Picker";
import { BackToList, Split, SplitItem } from "~/ui/Split";

const back = <BackToList href="/chats" />;

function NewChat({ focused }: { focused: boolean }) {
  const [, navigate] = useLocation();
  const agents = useAssignables().filter(({ actor }) => actor.type === "agent");
  const [last, setLast] = useStored(`chat-agent:${viewer.member.id}`, "");
  const usable = agents.filter(({ refusal }) => !refusal);
  const agent = (usable.find(({ actor }) => actor.id === last) ?? usable[0])?.actor;
  const choices = agents.map(({ actor, refusal }) => ({
    id: actor.id,
    label: actor.name,
    icon: <Avatar actor={actor} />,
    checked: actor === agent,
    refusal: refusal ?? undefined,
    run: () => setLast(actor.id),
  }));

  async function start(agent: string, body: string) {
    const chat = await sessions.load(api.post("/chats", { body: { agent, body, when_online: true } }));
    navigate(`/chats/${chat.id}`);
  }

  return (
    <Page title={t("New chat")} lead={back} layout="fill">
      {agent ? (
        <div className="m-auto flex w-full max-w-2xl flex-col gap-1 p-4 pb-[12dvh]">
          <h2 className="text-center text-xl font-semibold tracking-tight">{t("Think it through with an agent")}</h2>
          <p className="mb-5 text-center text-base text-muted">
            {t("Only you see a chat. When it turns into work, make it an issue.")}
          </p>
          <Composer
            key={String(focused)}
            draft="new-chat"
            label={t("Write to the agent")}
            placeholder={t("Write to {{name}}…", { name: agent.name })}
            enterSends
            autoFocus={focused}
            onSend={(body) => start(agent.id, body)}
            hint={
              <Picker
                label={t("Choose an agent")}
                useChoices={() => choices}
                trigger={
                  <Button variant="ghost" aria-label={`${t("Agent")}: ${agent.name}`} className="-ml-2">
                    <Avatar actor={agent} size={16} />
                    {agent.name}
                    <ChevronDown />
                  </Button>
                }
              />
            }
          />
        </div>
      ) : (
        <EmptyState
          icon={Sparkles}
          title={t("There is no agent to talk to")}
          body={t("Create an agent, then come back here.")}
        >
          <Link href="/settings/agents" className={buttonClass("primary")}>
            {t("Create an agent")}
          </Link>
        </EmptyState>
      )}
    </Page>
  );
}

function ToIssue({ chat: { id, title, agent }, close }: { chat: Session; close: () => void }) {
  const [, navigate] = useLocation();
  async function create({ text, checked }: Values) {
    const body = { title: text("title"), to: checked("delegate") ? agent.id : undefined };
    const { key } = await api.post("/chats/{id}/issue", { id, body });
    close();
    navigate(`/issues/${key}`);
  }
  return (
    <Dialog title={t("Make this an issue")} onClose={close}>
      <Form submit={t("Create issue")} onSubmit={create} onCancel={close}>
        <TextField
          label={t("Title")}
          name="title"
          required
          defaultValue={title}
          hint={t("The conversation becomes the description, which the whole workspace can read.")}
        />
        <Checkbox label={t("Delegate it to {{name}}", { name: agent.name })} name="delegate" />
      </Form>
    </Dialog>
  );
}

function Chat({ id }: { id: string }) {
  const [, navigate] = useLocation();
  const { session, error, refetch } = useSession(id);
  if (!session) return error ? <Failed error={error} retry={refetch} /> : <Loading />;
  const convert = {
    label: t("Make this an issue"),
    icon: <SquarePen />,
    run: () => showDialog((close) => <ToIssue chat={session} close={close} />),
  };
  const remove = () =>
    showConfirmation({
      action: t("Delete"),
      title: t("Delete this chat?"),
      body: t("This cannot be undone."),
      run: () => api.delete("/chats/{id}", { id }).then(() => navigate("/chats")),
    });
  const actions = (
    <>
      <span className="mr-2 flex items-center gap-2 max-md:hidden">
        <SessionCost session={session} />
        <span role="status" className="flex">
          <StateBadge session={session} />
        </span>
      </span>
      <Button onClick={convert.run} className="max-md:hidden">
        {convert.icon}
        {convert.label}
      </Button>
      <SessionActions
        session={session}
        extra={[convert, { label: t("Delete the chat"), icon: <Trash2 />, run: remove }]}
      />
    </>
  );
  return (
    <Page
      title={session.agent.name}
      lead={
        <>
          {back}
          <Avatar actor={session.agent} />
        </>
      }
      tabs={<AgentBadge />}
      actions={actions}
      layout="fill"
    >
      <Conversation session={session} autoFocus />
    </Page>
  );
}

export function ChatScreen() {
  const { id } = useParams();
  const [, navigate] = useLocation();
  const loading = useQuery({
    queryKey: ["chats"],
    queryFn: () => sessions.load(everyRow((query) => api.get("/chats", { query }))).then(() => true),
  });
  sessions.useVersion();
  const chats = sessions
    .all()
    .filter((session) => session.private)
    .sort(latestFirst);
  useCommands([
    { group: t("Chat"), label: t("New chat"), icon: <Plus />, keys: ["n"], run: () => navigate("/chats/new") },
  ]);

  const add = (
    <Link href="/chats/new" className={buttonClass("ghost")}>
      <Plus />
      {t("New chat")}
    </Link>
  );
  const list = (
    <Page title={t("Chat")} actions={add} layout="fill">
      <Loaded query={loading}>
        {() =>
          chats.length ? (
            <Scroller>
              <ul className="flex flex-col gap-px p-1.5">
                {chats.map((chat) => (
                  <SplitItem key={chat.id} base="/chats" id={chat.id} open={id}>
                    <Avatar actor={chat.agent} size={28} labelled />
                    <span className="min-w-0 flex-1">
                      <span className="block truncate font-medium">{chat.title}</span>
                      <span className="flex gap-2 text-xs text-muted">
                        <span className="flex-1 truncate">
                          {chat.state === "complete" && chat.latest
                            ? lineOf(chat.latest).replaceAll("`", "")
                            : doingOf(chat)}
                        </span>
                        <Time at={(chat.latest ?? chat).created_at} />
                      </span>
                    </span>
                  </SplitItem>
                ))}
              </ul>
            </Scroller>
          ) : (
            <p className="m-auto p-8 text-center text-muted">
              {t("No chats yet. Start one to ask about the code or to plan.")}
            </p>
          )
        }
      </Loaded>
    </Page>
  );
  return (
    <Split base="/chats" ids={chats.map((chat) => chat.id)} open={id} list={list}>
      {id && id !== "new" ? <Chat key={id} id={id} /> : <NewChat focused={id === "new"} />}
    </Split>
  );
}
