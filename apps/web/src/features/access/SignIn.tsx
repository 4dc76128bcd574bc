import { useMutation } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { server } from "~/api/client";
import { t } from "~/app/i18n";
import { Notice } from "~/ui/Badge";
import { PasswordSignIn, ProviderButton } from "./credentials";
import { Entrance, enter, linkSecret, nextPath, Unready } from "./Entrance";

function providerRefusal() {
  const code = new URLSearchParams(location.search).get("error");
  const reasons = new Map([
    ["not_invited", t("That account is not a member here. Ask an admin for an invitation.")],
    ["email_taken", t("An account has that email already. Sign in to it, then connect the provider in your profile.")],
    ["identity_taken", t("That sign-in is connected to another account.")],
    ["invalid_invitation", t("The invitation is used, revoked or expired. Ask for a new one.")],
    ["already_member", t("You are a member already. Sign in without the invitation.")],
  ]);
  return code && (reasons.get(code) ?? t("The provider did not sign you in. Try again."));
}

export default function SignIn() {
  const [link] = useState(linkSecret);
  const { mutate: redeem, error } = useMutation({
    mutationFn: () => server.post("/sign-in", { body: { link } }).then(enter),
    onError: () => {},
  });
  useEffect(() => {
    if (!link) return;
    history.replaceState(null, "", location.pathname + location.search);
    redeem();
  }, [link, redeem]);
  if (link && !error) return <Unready error={null} title={t("Sign in to Airside")} />;

  const refusal = error?.message ?? providerRefusal();
  return (
    <Entrance title={t("Sign in to Airside")}>
      {refusal && <Notice tone="bad">{refusal}</Notice>}
      <ProviderButton next={nextPath()} />
      <PasswordSignIn onSignedIn={enter} />
      <p className="border-t pt-4 text-xs text-muted">
        {t("No password? Ask an admin for a reset link, or run this where Airside is installed:")}{" "}
        <code className="whitespace-nowrap text-soft">airside open</code>
      </p>
    </Entrance>
  );
}
