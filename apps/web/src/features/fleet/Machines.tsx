import clsx from "clsx";
import { KeyRound, Lock, Server, Users } from "lucide-react";
import { api } from "~/api/client";
import { useMachines } from "~/api/directory";
import type { Resource } from "~/api/resources";
import { ownsOrAdministers, viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { Collection, listOf } from "~/features/settings/Collection";
import { ActorName } from "~/ui/Avatar";
import { Badge, Dot, Notice } from "~/ui/Badge";
import { type FormSpec, showConfirmation, showSecret } from "~/ui/dialogs";
import { Time } from "~/ui/formats";
import type { Values } from "~/ui/forms";
import { Checkbox, TextField } from "~/ui/forms";
import { ASIDE, RowName } from "~/ui/Table";

type Machine = Resource["Machine"];

const isOwn = ({ owner }: Machine) => owner.id === viewer.member.id;
const bodyOf = ({ text, checked }: Values) => ({ name: text("name"), shared: checked("shared") });
const lineFor = (token: string) => `airside daemon run --url ${location.origin} --token ${token}`;

const setShared = ({ id }: Machine, shared: boolean) => api.patch("/machines/{name}", { name: id, body: { shared } });

const fields = (machine?: Machine, mayShare = true) => (
  <>
    <TextField label={t("Name")} name="name" required autoComplete="off" defaultValue={machine?.name} />
    {mayShare && (
      <Checkbox
        label={viewer.isAdmin ? t("Share with the workspace") : t("Share with the workspace, once an admin agrees")}
        name="shared"
        defaultChecked={machine?.shared || machine?.sharing_requested}
        hint={t("Any member's agents may then run commands on it, without asking you.")}
      />
    )}
  </>
);

function Arrival({ id }: { id: string }) {
  const online = useMachines().find((machine) => machine.id === id)?.online;
  return (
    <Notice role="status" tone={online ? "good" : "neutral"}>
      {online ? t("Connected") : t("Waiting for it to connect…")}
    </Notice>
  );
}

const addition = (): FormSpec => ({
  title: t("Add machine"),
  fields: fields(),
  async save(values) {
    const { id, name, token } = await api.post("/machines", { body: bodyOf(values) });
    showSecret(name, { [t("Run this on that machine")]: lineFor(token) }, <Arrival id={id} />);
  },
});

function Sharing({ shared }: { shared: boolean }) {
  return (
    <Badge tone={shared ? "accent" : "neutral"}>
      {shared ? <Users /> : <Lock />}
      {shared ? t("Shared") : t("Private")}
    </Badge>
  );
}

function Identity(machine: Machine) {
  const { name, online, shared, draining, sandboxed, sandbox, hostname, platform, version, labels, owner } = machine;
  const detail = (
    <>
      <span className="md:hidden">{[owner.name, ...machine.runtimes.map(({ kind }) => kind)].join(" · ")}</span>
      <span className="max-md:hidden">{[hostname, platform, version, ...labels].filter(Boolean).join(" · ")}</span>
    </>
  );
  return (
    <RowName icon={<Dot color={online ? "var(--color-good)" : "var(--color-edge)"} />} name={name} detail={detail}>
      <Sharing shared={shared} />
      {machine.sharing_requested && <Badge tone="warn">{t("Offered for sharing")}</Badge>}
      {draining && <Badge tone="warn">{t("Draining")}</Badge>}
      {sandboxed === false && <Badge tone="warn">{t("No sandbox")}</Badge>}
      {sandbox === "unavailable" && <Badge tone="warn">{t("Sandbox cannot start")}</Badge>}
      {sandboxed && sandbox && sandbox !== "unavailable" && <Badge tone="neutral">{sandbox}</Badge>}
    </RowName>
  );
}

function Runtimes({ runtimes }: Machine) {
  const troubles = { ready: null, signed_out: t("Signed out"), broken: t("Broken") };
  return (
    <div className="flex flex-wrap items-center gap-1">
      {runtimes.map(({ kind, version, state }) => (
        <Badge key={kind} tone={state === "ready" ? "neutral" : "warn"}>
          {[kind, troubles[state] ?? version].filter(Boolean).join(" · ")}
        </Badge>
      ))}
      {runtimes.map(
        ({ kind, state, detail }) =>
          state !== "ready" && (
            <p key={kind} className="w-full text-xs wrap-anywhere text-muted">
              {detail}
            </p>
          ),
      )}
    </div>
  );
}

function Slots({ online, busy, slots, last_seen_at }: Machine) {
  if (!online)
    return (
      <span className="whitespace-nowrap text-muted">
        {last_seen_at ? t("Offline") : t("Never connected")}
        {last_seen_at && <Time at={last_seen_at} className="block text-xs" />}
      </span>
    );
  return (
    <span className="flex items-center gap-2 whitespace-nowrap tabular-nums">
      <span className="h-1.5 w-16 overflow-hidden rounded-full bg-pressed max-md:hidden">
        <span
          className={clsx("block h-full", busy < slots ? "bg-accent-fill" : "bg-warn")}
          style={{ width: `${(100 * busy) / slots}%` }}
        />
      </span>
      {t("{{busy}} of {{slots}} busy", { busy, slots })}
    </span>
  );
}

export function Machines() {
  return (
    <Collection
      title={t("Machines")}
      description={t("Agents run on your own machines, with the CLIs that you are signed in to there.")}
      list={listOf("machines", ["machine", "task"], (query) => api.get("/machines", { query }))}
      empty={{
        icon: Server,
        title: t("No machines yet"),
        body: t("Add one, and run the line that it gives you there."),
      }}
      columns={[
        { header: t("Name"), cell: (machine) => <Identity {...machine} /> },
        {
          header: t("Owner"),
          className: ASIDE,
          cell: ({ owner }) => <ActorName actor={owner} className="max-w-48 align-middle" />,
        },
        { header: t("Runtimes"), className: ASIDE, cell: (machine) => <Runtimes {...machine} /> },
        { header: t("Slots"), cell: (machine) => <Slots {...machine} /> },
      ]}
      create={addition()}
      edit={(machine) =>
        isOwn(machine) && {
          title: t("Edit machine"),
          fields: fields(machine),
          save: (values) => api.patch("/machines/{name}", { name: machine.id, body: bodyOf(values) }),
        }
      }
      actions={(machine) => [
        viewer.isAdmin &&
          machine.sharing_requested && {
            label: t("Agree to share"),
            icon: <Users />,
            run: () =>
              showConfirmation({
                action: t("Agree to share"),
                title: t("Share “{{name}}”?", { name: machine.name }),
                body: t("{{owner}} can then read the variables and the work of the agents that run there.", {
                  owner: machine.owner.name,
                }),
                run: () => setShared(machine, true),
              }),
          },
        viewer.isAdmin &&
          (machine.shared || machine.sharing_requested) && {
            label: machine.shared ? t("Stop sharing") : t("Decline the offer"),
            icon: <Lock />,
            run: () => setShared(machine, false),
          },
      ]}
      remove={(machine) =>
        ownsOrAdministers(machine) && {
          action: t("Revoke"),
          title: t("Revoke “{{name}}”?", { name: machine.name }),
          body: t("Its token stops working, and its tasks go back to the queue."),
          run: () => api.delete("/machines/{name}", { name: machine.id }),
        }
      }
    />
  );
}

export function Enrolments() {
  return (
    <Collection
      secondary
      title={t("Enrolment tokens")}
      description={t("For containers and autoscaling: each daemon that starts with one becomes a machine.")}
      list={listOf("enrolments", ["enrolment"], (query) => api.get("/enrolments", { query }))}
      columns={[
        {
          header: t("Name"),
          cell: ({ name, shared }) => (
            <RowName icon={<KeyRound />} name={name}>
              <Sharing shared={shared} />
            </RowName>
          ),
        },
        { header: t("Owner"), className: "text-muted", cell: ({ owner }) => owner.name },
        { header: t("Created"), className: ASIDE, cell: ({ created_at }) => <Time at={created_at} /> },
      ]}
      create={{
        title: t("New enrolment token"),
        fields: fields(undefined, viewer.isAdmin),
        async save(values) {
          const { name, token } = await api.post("/enrolments", { body: bodyOf(values) });
          showSecret(name, { [t("Run this on each machine")]: lineFor(token) });
        },
      }}
      remove={(enrolment) =>
        ownsOrAdministers(enrolment) && {
          action: t("Revoke"),
          title: t("Revoke “{{name}}”?", { name: enrolment.name }),
          body: t("Its machines go with it."),
          run: () => api.delete("/enrolments/{name}", { name: enrolment.id }),
        }
      }
    />
  );
}
