import { t } from "~/app/i18n";
import type { paths } from "./schema";

type Under<Prefix extends string> = {
  [Path in keyof paths as Path extends `${Prefix}${infer Rest}` ? Rest : never]: paths[Path];
};
type Method = "get" | "post" | "put" | "patch" | "delete";
type PathsWith<Routes, M extends Method> = {
  [Path in keyof Routes]: Routes[Path] extends Record<M, object> ? Path : never;
}[keyof Routes] &
  string;
type Operation<Route, M extends Method> = Route extends Record<M, infer Found> ? Found : never;
type Json<Part> = Part extends { content: { "application/json": infer Body } } ? Body : undefined;
type Placeholders<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | Placeholders<Rest> : never;

type Answer<Op> = Op extends { responses: infer Responses }
  ? Json<Responses[keyof Responses & (200 | 201 | 202 | 204)]>
  : never;
type Options<Path, Op> = Record<Placeholders<Path>, string | number> & {
  query?: Op extends { parameters: { query?: infer Query } } ? Query : never;
  body?: (Op extends { requestBody?: infer Body } ? Json<NonNullable<Body>> : never) | FormData | Blob;
  signal?: AbortSignal;
};
type Arguments<Path, Op> = [Placeholders<Path>] extends [never] ? [Options<Path, Op>?] : [Options<Path, Op>];

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

async function request(method: Method, template: string, options: Record<string, unknown> = {}) {
  const path = template.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(String(options[name])));
  const pairs = Object.entries(options.query ?? {}).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value == null ? [] : [[name, String(value)]])),
  );
  const { body } = options;
  const asIs = body === undefined || body instanceof FormData || body instanceof Blob;
  const response = await fetch(pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path, {
    method: method.toUpperCase(),
    headers: asIs ? {} : { "Content-Type": "application/json" },
    body: asIs ? body : JSON.stringify(body),
    signal: options.signal as AbortSignal | undefined,
  }).catch(() => {
    throw new ApiError(0, "unreachable", t("The server cannot be reached. Check your connection."));
  });
  const answer =
    response.headers.get("Content-Type")?.includes("json") && response.status !== 204
      ? await response.json()
      : undefined;
  if (response.ok) return answer;
  const detail = answer?.detail ?? t("The server answered {{status}}.", { status: response.status });
  throw new ApiError(response.status, answer?.code ?? "http_error", detail);
}

function clientFor<Routes>(base: () => string) {
  const caller =
    <M extends Method>(method: M) =>
    <Path extends PathsWith<Routes, M>>(path: Path, ...[options]: Arguments<Path, Operation<Routes[Path], M>>) =>
      request(method, base() + path, options) as Promise<Answer<Operation<Routes[Path], M>>>;
  return {
    get: caller("get"),
    post: caller("post"),
    put: caller("put"),
    patch: caller("patch"),
    delete: caller("delete"),
  };
}

/** Every page of a workspace lives under its slug, and changing workspace loads the page anew. */
export const workspaceSlug = () => location.pathname.split("/")[1] ?? "";
export const workspaceUrl = () => `/api/v1/workspaces/${workspaceSlug()}`;

/** The open workspace's routes: `api.patch("/issues/{key}", { key, body })`. A refusal throws an ApiError. */
export const api = clientFor<Under<"/api/v1/workspaces/{slug}">>(workspaceUrl);

/** The routes outside a workspace: `server.get("/me")`. */
export const server = clientFor<Under<"/api/v1">>(() => "/api/v1");

export type PageOf<Row> = (query: {
  cursor?: string;
  limit: number;
}) => Promise<{ items: Row[]; next_cursor: string | null }>;

/** Every row of a list: `everyRow((query) => api.get("/agents", { query }))`. */
export async function everyRow<Row>(page: PageOf<Row>) {
  const rows: Row[] = [];
  let cursor: string | undefined;
  do {
    const { items, next_cursor } = await page({ cursor, limit: 200 });
    rows.push(...items);
    cursor = next_cursor ?? undefined;
  } while (cursor);
  return rows;
}
