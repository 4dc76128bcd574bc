import { ApiError, server } from "./client";
import type { Actor, Resource } from "./resources";

type Workspace = Resource["Me"]["workspaces"][number];

interface Viewer {
  member: Actor;
  isAdmin: boolean;
  workspace: Workspace;
  workspaces: Workspace[];
}

/** Who is looking, and at which workspace. It is filled before any page of the shell renders. */
export const viewer = {} as Viewer;

export function setViewer({ name, workspaces }: Resource["Me"], workspace: Workspace) {
  const member: Actor = { id: workspace.member_id, type: "member", name };
  Object.assign(viewer, { member, isAdmin: workspace.role !== "member", workspace, workspaces } satisfies Viewer);
}

export async function signOut() {
  // The next person at this browser must not get this member's notices. The server forgets an endpoint that is gone.
  const worker = await navigator.serviceWorker?.getRegistration();
  await (await worker?.pushManager?.getSubscription())?.unsubscribe();
  await server.post("/sign-out");
  location.assign("/sign-in");
}

export const ownsOrAdministers = ({ owner }: { owner: Actor }) => viewer.isAdmin || owner.id === viewer.member.id;

export const isSignedOut = (error: unknown) => error instanceof ApiError && error.status === 401;

/** Leaves for the sign-in page, which leads back here. */
export function leaveToSignIn() {
  const here = location.pathname + location.search;
  location.replace(here === "/" ? "/sign-in" : `/sign-in?${new URLSearchParams({ next: here })}`);
}
