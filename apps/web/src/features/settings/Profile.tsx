import { useQuery } from "@tanstack/react-query";
import { server } from "~/api/client";
import { refresh } from "~/api/queries";
import type { Resource } from "~/api/resources";
import { type Language, language, languages, setLanguage, t } from "~/app/i18n";
import { setTheme, type Theme, theme } from "~/app/theme";
import { EmailField, NewPasswordField, ProviderButton, useProvider } from "~/features/access/credentials";
import { Button } from "~/ui/Button";
import { showForm } from "~/ui/dialogs";
import { FieldRow } from "~/ui/fields";
import { SelectField, TextField } from "~/ui/forms";
import { Loaded, Section } from "~/ui/Page";
import { toast } from "~/ui/toasts";
import { Panel, Setting } from "./Panel";

function changeSignIn(me: Resource["Me"], title: string, wanted: { email: boolean; password: boolean }) {
  showForm({
    title,
    fields: (
      <>
        {me.has_password && (
          <TextField
            label={t("Current password")}
            name="current"
            type="password"
            autoComplete="current-password"
            required
          />
        )}
        {wanted.email && <EmailField defaultValue={me.email ?? ""} />}
        {wanted.password && <NewPasswordField />}
      </>
    ),
    async save({ text, raw }) {
      const body = {
        email: text("email") || undefined,
        password: raw("password") || undefined,
        current_password: raw("current") || undefined,
      };
      await server.patch("/me", { body });
      await refresh("me");
      toast(t("Saved"));
    },
  });
}

function SigningIn({ me }: { me: Resource["Me"] }) {
  const provider = useProvider();
  const emailAction = me.email ? t("Change email") : t("Add email");
  const passwordAction = me.has_password ? t("Change password") : t("Set password");
  return (
    <Section title={t("Signing in")}>
      <div className="card divide-y">
        <Setting name={t("Email")} detail={me.email ?? t("Not set")}>
          <Button onClick={() => changeSignIn(me, emailAction, { email: true, password: false })}>{emailAction}</Button>
        </Setting>
        <Setting
          name={t("Password")}
          detail={
            me.has_password ? t("You sign in with it and your email.") : t("Set one to sign in from other devices.")
          }
        >
          <Button onClick={() => changeSignIn(me, passwordAction, { email: !me.email, password: true })}>
            {passwordAction}
          </Button>
        </Setting>
        {provider && (
          <Setting name={provider} detail={me.has_oidc ? t("Connected") : t("Not connected")}>
            {!me.has_oidc && <ProviderButton connect next={location.pathname} />}
          </Setting>
        )}
      </div>
    </Section>
  );
}

export default function Profile() {
  const chosenTheme = theme.useValue();
  return (
    <Loaded query={useQuery({ queryKey: ["me"], queryFn: () => server.get("/me") })}>
      {(me) => (
        <>
          <Panel
            title={t("Profile")}
            description={t("How others see you, in all of your workspaces.")}
            save={({ text }) => server.patch("/me", { body: { name: text("name") } }).then(() => location.reload())}
          >
            <TextField label={t("Your name")} name="name" required defaultValue={me.name} />
          </Panel>
          <SigningIn me={me} />
          <Section title={t("This browser")}>
            <div className="card p-4">
              <FieldRow>
                <SelectField
                  label={t("Theme")}
                  value={chosenTheme}
                  onChange={(event) => setTheme(event.target.value as Theme)}
                  options={{ system: t("As the system"), light: t("Light"), dark: t("Dark") }}
                />
                <SelectField
                  label={t("Language")}
                  value={language}
                  onChange={(event) => setLanguage(event.target.value as Language)}
                  options={languages}
                />
              </FieldRow>
            </div>
          </Section>
        </>
      )}
    </Loaded>
  );
}
