import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { api, everyRow } from "./client";

const NONE: never[] = [];

/** A short list that many screens need whole. It loads once, and again when the feed says that it changed. */
function listing<Row>(name: string, refreshOn: string[], queryFn: () => Promise<Row[]>) {
  const options = { queryKey: [name], queryFn, staleTime: Number.POSITIVE_INFINITY, meta: { refreshOn } };
  return Object.assign(() => useQuery(options).data ?? (NONE as Row[]), { options });
}

export const useAgents = listing("agents", ["agent", "machine"], () =>
  everyRow((query) => api.get("/agents", { query })),
);
export const useAssignables = listing("assignables", ["agent", "machine", "member"], () =>
  everyRow(() => api.get("/assignables")),
);
export const useLabels = listing("labels", ["label"], () => everyRow((query) => api.get("/labels", { query })));
export const useMachines = listing("machines", ["machine"], () => everyRow((query) => api.get("/machines", { query })));
export const useProjects = listing("projects", ["project"], () => everyRow((query) => api.get("/projects", { query })));
export const useRepos = listing("repos", ["repo"], () => everyRow((query) => api.get("/repos", { query })));
export const useStatuses = listing("statuses", ["status"], () => everyRow((query) => api.get("/statuses", { query })));

/** The members and agents of the workspace. */
export function useActors() {
  const assignables = useAssignables();
  return useMemo(() => assignables.map(({ actor }) => actor), [assignables]);
}
