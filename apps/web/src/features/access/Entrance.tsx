import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { server } from "~/api/client";
import type { Resource } from "~/api/resources";
import { isSignedOut, leaveToSignIn } from "~/api/viewer";
import { type Language, language, languages, setLanguage, t } from "~/app/i18n";
import { Notice } from "~/ui/Badge";
import { Button, buttonClass } from "~/ui/Button";
import { Loading } from "~/ui/Page";

/** The frame of every page outside a workspace. */
export function Entrance({ title, body, children }: { title: string; body?: string; children: ReactNode }) {
  useEffect(() => {
    document.title = `${title} · Airside`;
    // A link pasted over this page differs only after the #, which loads nothing by itself.
    window.onhashchange = () => location.reload();
  }, [title]);
  return (
    <main className="flex h-full flex-col items-center gap-6 overflow-y-auto px-4 pt-[12dvh] pb-4">
      <img src="/icon.svg" alt="Airside" className="size-10" />
      <div className="max-w-sm text-center wrap-anywhere">
        <h1 className="text-xl font-semibold tracking-tight">{title}</h1>
        {body && <p className="mt-1 text-base text-muted">{body}</p>}
      </div>
      <div className="card flex w-full max-w-sm flex-col gap-4 p-5 [&_[type=submit]]:h-9 [&_[type=submit]]:flex-1">
        {children}
      </div>
      {(Object.keys(languages) as Language[]).map(
        (other) =>
          other !== language && (
            <Button key={other} lang={other} variant="ghost" className="mt-auto" onClick={() => setLanguage(other)}>
              {languages[other]}
            </Button>
          ),
      )}
    </main>
  );
}

/** While what a page needs is loading, or once it has been refused. */
export function Unready({ error, title }: { error: Error | null; title: string }) {
  if (!error)
    return (
      <main className="flex h-full">
        <Loading />
      </main>
    );
  return (
    <Entrance title={title}>
      <Notice tone="bad">{error.message}</Notice>
      <a href="/" className={buttonClass()}>
        {t("Go home")}
      </a>
    </Entrance>
  );
}

export const linkSecret = () => location.hash.slice(1);

/** Goes on to the page that asked for the sign-in, if it is of this site, or else to the workspace. */
export function enter({ workspace }: Pick<Resource["SignedIn"], "workspace">) {
  location.replace(nextPath() ?? `/${workspace ?? ""}`);
}

export function nextPath() {
  const next = new URLSearchParams(location.search).get("next");
  // Browsers read `//host`, `/\host` and either with a tab in it as another site.
  return next && /^\/(?![/\\])[^\t\r\n]*$/.test(next) ? next : undefined;
}

/** The account that is signed in, or null. */
export const useAccount = () =>
  useQuery({
    queryKey: ["account"],
    queryFn: () => server.get("/me").catch((error) => (isSignedOut(error) ? null : Promise.reject(error))),
  });

/** For a page that needs an account: signs in first, and comes back. */
export function signInFirst(error: unknown) {
  if (!isSignedOut(error)) return Promise.reject(error);
  leaveToSignIn();
  return new Promise<never>(() => {});
}
