import { useMutation, useQuery } from "@tanstack/react-query";
import { BellRing } from "lucide-react";
import { api } from "~/api/client";
import { t } from "~/app/i18n";
import { Button } from "~/ui/Button";
import { toast } from "~/ui/toasts";

/** Browsers offer push only over HTTPS and on localhost. */
export const pushIsPossible = isSecureContext && "PushManager" in window;

const pushManager = async () => (await navigator.serviceWorker.ready).pushManager;

/** A subscription that was made before the server's key changed gets nothing, so it is ended. */
async function liveSubscription() {
  const subscription = await (await pushManager()).getSubscription();
  const key = subscription?.options?.applicationServerKey;
  if (!key) return subscription;
  const { public_key } = await api.get("/push-key");
  if (String.fromCharCode(...new Uint8Array(key)) === atob(public_key.replaceAll("-", "+").replaceAll("_", "/")))
    return subscription;
  await subscription.unsubscribe();
  return null;
}

/** This browser's push subscription, and the switch for it. */
export function usePush() {
  const { data: subscription, refetch } = useQuery({
    queryKey: ["push-subscription"],
    queryFn: liveSubscription,
    enabled: pushIsPossible,
  });

  async function subscribe() {
    if ((await Notification.requestPermission()) !== "granted")
      throw new Error(t("Allow notifications for this site in your browser, then try again."));
    const { public_key } = await api.get("/push-key");
    const made = await (await pushManager()).subscribe({ userVisibleOnly: true, applicationServerKey: public_key });
    const { p256dh = "", auth = "" } = made.toJSON().keys ?? {};
    await api
      .post("/push-subscriptions", { body: { endpoint: made.endpoint, keys: { p256dh, auth } } })
      .catch(async (error) => {
        await made.unsubscribe();
        throw error;
      });
    toast(t("This device will be told when something needs you"));
  }

  async function unsubscribe(current: PushSubscription) {
    await api.delete("/push-subscriptions", { query: { endpoint: current.endpoint } });
    await current.unsubscribe();
  }

  const toggle = useMutation({
    mutationFn: () => (subscription ? unsubscribe(subscription) : subscribe()),
    onSettled: () => refetch(),
  });
  return { subscription, toggle };
}

export function PushButton() {
  const { subscription, toggle } = usePush();
  return (
    subscription === null && (
      <Button variant="ghost" disabled={toggle.isPending} onClick={() => toggle.mutate()}>
        <BellRing />
        {t("Notify this device")}
      </Button>
    )
  );
}
