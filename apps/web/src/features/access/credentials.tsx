import { useMutation, useQuery } from "@tanstack/react-query";
import type { ComponentProps } from "react";
import { server } from "~/api/client";
import type { Resource } from "~/api/resources";
import { t } from "~/app/i18n";
import { Button } from "~/ui/Button";
import type { Values } from "~/ui/forms";
import { Form, TextField } from "~/ui/forms";

type FieldProps = Partial<ComponentProps<typeof TextField>>;

export function EmailField(props: FieldProps) {
  return <TextField label={t("Email")} name="email" type="email" autoComplete="username" required {...props} />;
}

export function NewPasswordField(props: FieldProps) {
  return (
    <TextField
      label={t("New password")}
      hint={t("At least 10 characters.")}
      name="password"
      type="password"
      autoComplete="new-password"
      minLength={10}
      required
      {...props}
    />
  );
}

export function PasswordSignIn({ onSignedIn }: { onSignedIn: (answer: Resource["SignedIn"]) => unknown }) {
  async function signIn({ text, raw }: Values) {
    await onSignedIn(await server.post("/sign-in", { body: { email: text("email"), password: raw("password") } }));
  }
  return (
    <Form submit={t("Sign in")} onSubmit={signIn}>
      <EmailField autoFocus />
      <TextField label={t("Password")} name="password" type="password" autoComplete="current-password" required />
    </Form>
  );
}

/** The name of the server's single sign-on provider, if it has one. */
export const useProvider = () =>
  useQuery({ queryKey: ["sign-in-methods"], queryFn: () => server.get("/sign-in-methods") }).data?.oidc;

export function ProviderButton(body: Resource["OidcStart"]) {
  const name = useProvider();
  const start = useMutation({
    mutationFn: async () => location.assign((await server.post("/oidc/start", { body })).url),
  });
  return (
    name && (
      <Button className="h-9" onClick={() => start.mutate()}>
        {t("Continue with {{name}}", { name })}
      </Button>
    )
  );
}
