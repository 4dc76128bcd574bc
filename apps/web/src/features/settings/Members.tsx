import { KeyRound, Mail } from "lucide-react";
import { api } from "~/api/client";
import type { Resource } from "~/api/resources";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import { Avatar } from "~/ui/Avatar";
import { Badge } from "~/ui/Badge";
import { type FormSpec, showSecret } from "~/ui/dialogs";
import { Time } from "~/ui/formats";
import { SelectField, TextField } from "~/ui/forms";
import { ASIDE, RowName } from "~/ui/Table";
import { Collection, listOf } from "./Collection";
import { roleNames } from "./wording";

type Member = Resource["Member"];
type Role = Member["role"];

const isOwner = () => viewer.workspace.role === "owner";
const isViewer = ({ id }: Member) => id === viewer.member.id;
const mayManage = ({ role }: Member) => viewer.isAdmin && (role !== "owner" || isOwner());

function RoleField({ current }: { current: Role }) {
  const { owner, ...others } = roleNames();
  return (
    <SelectField
      label={t("Role")}
      name="role"
      defaultValue={current}
      options={isOwner() ? { ...others, owner } : others}
      hint={t("Admins manage members and settings. Only owners manage other owners.")}
    />
  );
}

const invitation = (): FormSpec => ({
  title: t("Invite someone"),
  submit: t("Create link"),
  fields: (
    <>
      <TextField label={t("Who it is for")} name="note" hint={t("A note for admins. You send the link yourself.")} />
      <RoleField current="member" />
    </>
  ),
  async save({ text }) {
    const { url } = await api.post("/invitations", { body: { note: text("note"), role: text<Role>("role") } });
    showSecret(t("Send this link"), { [t("It lets one person in")]: url });
  },
});

const roleForm = (member: Member): FormSpec => ({
  title: member.name,
  fields: <RoleField current={member.role} />,
  async save({ text }) {
    await api.patch("/members/{name}", { name: member.id, body: { role: text<Role>("role") } });
    if (isViewer(member)) location.reload();
  },
});

async function makeResetLink({ id, name }: Member) {
  const { url } = await api.post("/members/{name}/reset-links", { name: id });
  showSecret(t("Send this link"), { [t("It sets a new password for {{name}}", { name })]: url });
}

function Invitations() {
  return (
    <Collection
      title={t("Invitations")}
      description={t("Links that nobody has used yet.")}
      list={listOf("invitations", ["invitation", "member"], (query) => api.get("/invitations", { query }))}
      empty={{ icon: Mail, title: t("No open invitations"), body: t("Invite someone, and send them the link.") }}
      columns={[
        {
          header: t("Who it is for"),
          cell: ({ note }) => <RowName icon={<Mail />} name={note || t("Anyone with the link")} />,
        },
        { header: t("Role"), cell: ({ role }) => roleNames()[role] },
        { header: t("Invited by"), className: ASIDE, cell: ({ invited_by }) => invited_by.name },
        { header: t("Expires"), className: ASIDE, cell: ({ expires_at }) => <Time at={expires_at} /> },
      ]}
      remove={({ id }) => ({
        action: t("Revoke"),
        title: t("Revoke this invitation?"),
        body: t("Its link stops working."),
        run: () => api.delete("/invitations/{id}", { id }),
      })}
    />
  );
}

export default function Members() {
  return (
    <>
      <Collection
        title={t("Members")}
        description={t("The people of this workspace.")}
        list={listOf("members", ["member"], (query) => api.get("/members", { query }))}
        columns={[
          {
            header: t("Name"),
            cell: (member) => (
              <RowName icon={<Avatar actor={member} size={24} />} name={member.name} detail={member.email}>
                {isViewer(member) && <Badge>{t("You")}</Badge>}
              </RowName>
            ),
          },
          { header: t("Role"), cell: ({ role }) => roleNames()[role] },
          { header: t("Joined"), className: ASIDE, cell: ({ joined_at }) => <Time at={joined_at} /> },
        ]}
        create={viewer.isAdmin && invitation()}
        edit={(member) => mayManage(member) && roleForm(member)}
        actions={(member) => [
          mayManage(member) && { label: t("Make a reset link"), icon: <KeyRound />, run: () => makeResetLink(member) },
        ]}
        remove={(member) =>
          mayManage(member) &&
          !isViewer(member) && {
            action: t("Remove"),
            title: t("Remove “{{name}}”?", { name: member.name }),
            body: t("What they wrote stays. Their machines and running tasks end."),
            run: () => api.delete("/members/{name}", { name: member.id }),
          }
        }
      />
      {viewer.isAdmin && <Invitations />}
    </>
  );
}
