import { MessageSquare, Search } from "lucide-react";
import { Fragment, useState } from "react";
import { useLocation, useSearchParams } from "wouter";
import { useCommands } from "~/app/commands";
import type { Feature } from "~/app/features";
import { t } from "~/app/i18n";
import { Avatar } from "~/ui/Avatar";
import { StatusIcon } from "~/ui/icons";
import { escapePattern } from "~/ui/Markdown";
import { EmptyState, Failed, Page } from "~/ui/Page";
import { useChoiceList } from "~/ui/Picker";
import { useSearchResults } from "./results";

function Highlighted({ text, query }: { text: string; query: string }) {
  const words = new RegExp(`(${query.split(/\s+/).map(escapePattern).join("|")})`, "i");
  return text
    .split(words)
    .map((part, index) => (
      <Fragment key={index}>
        {index % 2 ? <mark className="rounded-xs bg-warn-wash font-medium text-warn">{part}</mark> : part}
      </Fragment>
    ));
}

function SearchScreen() {
  const [, navigate] = useLocation();
  const [parameters, setParameters] = useSearchParams();
  const [typed, setTyped] = useState(parameters.get("q") ?? "");
  const query = typed.trim();
  const results = useSearchResults(query);
  const choices = (query ? (results.data ?? []) : []).map(({ issue, comment_id, snippet }) => ({
    id: `${issue.key}/${comment_id}`,
    label: issue.title,
    icon: <StatusIcon category={issue.category} />,
    content: (
      <span className="block py-2">
        <span className="flex gap-2">
          <span className="shrink-0 text-muted">{issue.key}</span>
          <span className="truncate font-medium">
            <Highlighted text={issue.title} query={query} />
          </span>
        </span>
        {snippet && snippet !== issue.title && (
          <span className="mt-0.5 block truncate text-xs text-muted">
            {comment_id && <MessageSquare className="mr-1.5 inline size-3" />}
            <Highlighted text={snippet} query={query} />
          </span>
        )}
      </span>
    ),
    hint: <Avatar actor={issue.assignee} labelled />,
    run: () => navigate(`/issues/${issue.key}${comment_id ? `#${comment_id}` : ""}`),
  }));
  const { list, fieldProps, onKeyDown } = useChoiceList(t("Results"), choices, query, (choice) => choice.run());

  return (
    <Page title={t("Search")} layout="fill">
      <div className="flex h-12 shrink-0 items-center gap-3 border-b px-4">
        <Search className="text-muted" />
        <input
          {...fieldProps}
          autoFocus
          role="combobox"
          aria-expanded={choices.length > 0}
          aria-label={t("Search issues and comments")}
          placeholder={`${t("Search issues and comments")}…`}
          value={typed}
          onChange={({ target }) => {
            setTyped(target.value);
            setParameters({ q: target.value }, { replace: true });
          }}
          onKeyDown={(event) => (event.key === "Escape" ? event.currentTarget.blur() : onKeyDown(event))}
          className="h-full flex-1 text-base outline-none"
        />
      </div>
      <div className="flex min-h-0 flex-col px-1 *:max-h-none">{list}</div>
      {!query && (
        <EmptyState
          icon={Search}
          title={t("Search the workspace")}
          body={t("Type words, an issue key or a name from the code, in English or Chinese.")}
        />
      )}
      {query && results.error && <Failed error={results.error} retry={results.refetch} />}
      {query && results.data?.length === 0 && (
        <EmptyState icon={Search} title={t("Nothing matches")} body={t("Try fewer words, or other ones.")} />
      )}
    </Page>
  );
}

function SearchCommand() {
  const [, navigate] = useLocation();
  function open() {
    navigate("/search");
    document.querySelector<HTMLElement>("main [role=combobox]")?.focus();
  }
  useCommands([
    { group: t("General"), label: t("Search issues and comments"), icon: <Search />, keys: ["/"], run: open },
  ]);
  return null;
}

export default { routes: [{ path: "/search", component: SearchScreen }], residents: [SearchCommand] } satisfies Feature;
