import { useQuery } from "@tanstack/react-query";
import { Network } from "lucide-react";
import { api, everyRow } from "~/api/client";
import { useAssignables } from "~/api/directory";
import type { Actor } from "~/api/resources";
import { t } from "~/app/i18n";
import type { Choice } from "~/ui/Picker";

export const squads = {
  queryKey: ["squads"],
  queryFn: () => everyRow((query) => api.get("/squads", { query })),
  meta: { refreshOn: ["squad", "agent"] },
};

export const useSquads = () => useQuery(squads).data ?? [];

/** For the assignment picker. The server takes the squad's id, and makes its leader the delegate. */
export function useSquadChoices(delegate: (actor: Actor) => void): Choice[] {
  const assignables = useAssignables();
  return useSquads().map(({ id, name, leader }) => ({
    id,
    label: name,
    icon: <Network />,
    group: t("Squads"),
    hint: leader.name,
    refusal: assignables.find(({ actor }) => actor.id === leader.id)?.refusal ?? undefined,
    run: () => delegate({ ...leader, id }),
  }));
}
