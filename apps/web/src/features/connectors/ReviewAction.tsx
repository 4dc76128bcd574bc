import { useMutation } from "@tanstack/react-query";
import { GitPullRequest } from "lucide-react";
import { api } from "~/api/client";
import type { Session } from "~/api/resources";
import { t } from "~/app/i18n";
import { Button } from "~/ui/Button";
import { toast } from "~/ui/toasts";
import { useOutside } from "./mandates";

export default function ReviewAction({ session }: { session: Session }) {
  const outside = useOutside(session.issue ?? "");
  const opening = useMutation({
    mutationFn: () => api.post("/sessions/{id}/pull-request", { id: session.id, body: {} }),
    onSuccess: () => toast(t("A comment on the issue will say when it is open")),
  });
  const isOpen = outside?.pull_requests.some(({ session_id, state }) => session_id === session.id && state === "open");
  const hasWork = session.branches.some(({ repo, unmerged }) => unmerged && outside?.forges.includes(repo));
  if (isOpen || !hasWork || outside?.mandate?.scope === "answer") return null;
  return (
    <Button aria-busy={opening.isPending} onClick={() => opening.mutate()}>
      <GitPullRequest />
      {t("Open a pull request")}
    </Button>
  );
}
