import { lazy } from "react";
import type { Feature } from "~/app/features";

export default {
  publicRoutes: [
    { path: "/sign-in", component: lazy(() => import("./SignIn")) },
    { path: "/invite", component: lazy(() => import("./Invitation")) },
    { path: "/reset-password", component: lazy(() => import("./PasswordReset")) },
    { path: "/oauth/authorize", component: lazy(() => import("./Consent")) },
    { path: "/new-workspace", component: lazy(() => import("./NewWorkspace")) },
  ],
} satisfies Feature;
