import type { Feature } from "~/app/features";
import { IssueScreen } from "./IssueScreen";

export default { routes: [{ path: "/issues/:key", component: IssueScreen }] } satisfies Feature;
