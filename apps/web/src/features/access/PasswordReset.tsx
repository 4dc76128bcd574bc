import { server } from "~/api/client";
import { t } from "~/app/i18n";
import type { Values } from "~/ui/forms";
import { Form } from "~/ui/forms";
import { EmailField, NewPasswordField } from "./credentials";
import { Entrance, enter, linkSecret } from "./Entrance";

function reset({ text, raw }: Values) {
  const body = { link: linkSecret(), password: raw("password"), email: text("email") || undefined };
  return server.post("/password-resets", { body }).then(enter);
}

export default function PasswordReset() {
  return (
    <Entrance title={t("Choose a new password")} body={t("This revokes your tokens, other browsers and machines.")}>
      <Form submit={t("Set password")} onSubmit={reset}>
        <NewPasswordField autoFocus />
        <EmailField required={false} hint={t("Only if your account has no email yet.")} />
      </Form>
    </Entrance>
  );
}
