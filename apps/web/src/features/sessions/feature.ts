import type { Feature } from "~/app/features";
import { SessionScreen } from "./SessionPanel";

export default { routes: [{ path: "/sessions/:id", component: SessionScreen }] } satisfies Feature;
