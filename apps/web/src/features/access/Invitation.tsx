import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { server } from "~/api/client";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { roleNames } from "~/features/settings/wording";
import { Button } from "~/ui/Button";
import type { Values } from "~/ui/forms";
import { Form, TextField } from "~/ui/forms";
import { EmailField, NewPasswordField, PasswordSignIn, ProviderButton } from "./credentials";
import { Entrance, enter, linkSecret, Unready, useAccount } from "./Entrance";

const accept = (account?: Omit<Resource["Acceptance"], "invitation">) =>
  server.post("/invitations/accept", { body: { invitation: linkSecret(), ...account } }).then(enter);

function SignedOut() {
  const [returning, setReturning] = useState(false);
  function register({ text, raw }: Values) {
    return accept({ name: text("name"), email: text("email"), password: raw("password") });
  }
  return (
    <>
      <ProviderButton invitation={linkSecret()} />
      {returning ? (
        <PasswordSignIn onSignedIn={() => accept()} />
      ) : (
        <Form submit={t("Join")} onSubmit={register}>
          <TextField label={t("Your name")} name="name" autoComplete="name" required autoFocus />
          <EmailField />
          <NewPasswordField label={t("Password")} />
        </Form>
      )}
      <Button variant="ghost" onClick={() => setReturning(!returning)}>
        {returning ? t("I am new here") : t("I have an account")}
      </Button>
    </>
  );
}

export default function Invitation() {
  const account = useAccount();
  const { data: invitation, error } = useQuery({
    queryKey: ["invitation"],
    queryFn: () => server.post("/invitations/preview", { body: { invitation: linkSecret() } }),
  });
  if (!invitation || account.data === undefined)
    return <Unready error={error ?? account.error} title={t("This invitation does not work")} />;
  return (
    <Entrance
      title={t("Join {{workspace}}", { workspace: invitation.workspace })}
      body={t("{{name}} invited you. Your role: {{role}}.", {
        name: invitation.invited_by,
        role: roleNames()[invitation.role],
      })}
    >
      {account.data ? (
        <>
          <Form submit={t("Join")} onSubmit={() => accept()}>
            <p className="text-center wrap-anywhere">{t("Signed in as {{name}}", { name: account.data.name })}</p>
          </Form>
          <Button variant="ghost" onClick={() => server.post("/sign-out").then(() => account.refetch())}>
            {t("Sign out")}
          </Button>
        </>
      ) : (
        <SignedOut />
      )}
    </Entrance>
  );
}
