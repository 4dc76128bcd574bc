import { useMutation, useQuery } from "@tanstack/react-query";
import { Check } from "lucide-react";
import { server } from "~/api/client";
import type { paths } from "~/api/schema";
import { t } from "~/app/i18n";
import { Button } from "~/ui/Button";
import { Entrance, signInFirst, Unready } from "./Entrance";

type Asked = paths["/api/v1/oauth/consent"]["get"]["parameters"]["query"];

export default function Consent() {
  const query = Object.fromEntries(new URLSearchParams(location.search)) as Asked;
  const { data: consent, error } = useQuery({
    queryKey: ["consent"],
    queryFn: () => server.get("/oauth/consent", { query }).catch(signInFirst),
  });
  const decide = useMutation({
    mutationFn: async (allow: boolean) =>
      location.replace((await server.post("/oauth/consent", { query, body: { allow } })).url),
  });
  if (!consent) return <Unready error={error} title={t("This app cannot be connected")} />;
  const powers = { read: t("Read issues, comments and sessions"), write: t("Change them, and give work to agents") };
  return (
    <Entrance
      title={t("Connect {{app}}?", { app: consent.app })}
      body={t("It asks to act for you in {{workspace}}.", { workspace: consent.workspace })}
    >
      <ul className="flex flex-col gap-2">
        {(consent.scopes.includes("write") ? [powers.read, powers.write] : [powers.read]).map((power) => (
          <li key={power} className="flex items-center gap-2">
            <Check className="text-good" />
            {power}
          </li>
        ))}
      </ul>
      <p className="border-t pt-4 text-xs wrap-anywhere text-muted">
        {t("You will be sent to {{url}}. You can revoke the app in your settings.", { url: consent.redirect_uri })}
      </p>
      <div className="grid grid-cols-2 gap-2 *:h-9">
        <Button onClick={() => decide.mutate(false)}>{t("Deny")}</Button>
        <Button variant="primary" disabled={decide.isPending} onClick={() => decide.mutate(true)}>
          {t("Allow")}
        </Button>
      </div>
    </Entrance>
  );
}
