import clsx from "clsx";
import MarkdownIt, { type Token } from "markdown-it";
import { createElement, memo, type ReactNode } from "react";
import { Link } from "wouter";
import { useActors } from "~/api/directory";
import { viewer } from "~/api/viewer";
import { t } from "~/app/i18n";
import type { Named } from "./Avatar";

// Tokens become React elements and no HTML is ever parsed, so markup in the text stays text.
const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
parser.linkify.set({ fuzzyLink: false });

/** Only web and mail addresses may be opened from text that others wrote. */
export function safeUrl(address: string | null | undefined) {
  const url = URL.parse(address ?? "", location.href);
  return url && ["http:", "https:", "mailto:"].includes(url.protocol) ? url : null;
}

function isAttachment(url: URL | null): url is URL {
  return url?.origin === location.origin && /^\/api\/v1\/workspaces\/[^/]+\/attachments\//.test(url.pathname);
}

function anchor(address: string, children: ReactNode[]) {
  const props = { href: safeUrl(address)?.href, target: "_blank", rel: "noreferrer", className: "link" };
  return createElement("a", props, ...children);
}

export const escapePattern = (text: string) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** Marks mentions and links issue keys. */
function decorate(text: string, actors: Named[]): ReactNode[] {
  const names = actors.map(({ name }) => escapePattern(name)).sort((a, b) => b.length - a.length);
  const mention = names.length ? `|(?<![\\w./])@(?:${names.join("|")})(?!\\w|[-/.][a-z0-9])` : "";
  const pattern = new RegExp(`(\\b${viewer.workspace.key_prefix}-\\d+\\b${mention})`, "i");
  return text.split(pattern).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part.startsWith("@"))
      return createElement("span", { className: "rounded-sm bg-accent-wash px-0.5 font-medium text-accent" }, part);
    return createElement(Link, { href: `/issues/${part.toUpperCase()}`, className: "link" }, part);
  });
}

function leaf(token: Token, actors: Named[], parent: Token | undefined): ReactNode[] {
  switch (token.type) {
    case "inline": {
      const [first] = token.children ?? [];
      const box = parent?.tag === "li" && first?.type === "text" && /^\[([ x])\] /i.exec(first.content);
      if (!box) return render(token.children ?? [], actors);
      first.content = first.content.slice(4);
      const props = {
        type: "checkbox",
        checked: box[1] !== " ",
        disabled: true,
        "aria-label": first.content || t("Done"),
      };
      return [
        createElement("input", { ...props, className: "mr-2 align-middle" }),
        ...render(token.children ?? [], actors),
      ];
    }
    case "text":
      return parent?.tag === "a" ? [token.content] : decorate(token.content, actors);
    case "code_inline":
      return [createElement("code", null, token.content)];
    case "fence":
    case "code_block":
      return [createElement("pre", { className: "code" }, createElement("code", null, token.content))];
    case "softbreak":
    case "hardbreak":
    case "hr":
      return [createElement(token.tag)];
    case "image": {
      const source = String(token.attrGet("src"));
      const url = safeUrl(source);
      // Fetching a remote image would tell its host who is reading, so it becomes a link.
      if (!isAttachment(url)) return [anchor(source, [token.content || source])];
      return [createElement("img", { src: url.href, alt: token.content, loading: "lazy" })];
    }
    default:
      return [token.content];
  }
}

function element(token: Token, children: ReactNode[]): ReactNode {
  if (token.tag === "a") return anchor(String(token.attrGet("href")), children);
  const made = createElement(token.tag, { start: token.attrGet("start") ?? undefined }, ...children);
  return token.tag === "table" ? createElement("div", { className: "overflow-x-auto", tabIndex: 0 }, made) : made;
}

function render(tokens: Token[], actors: Named[]): ReactNode[] {
  const root: ReactNode[] = [];
  const open: { token: Token; children: ReactNode[] }[] = [];
  for (const token of tokens) {
    if (token.hidden) continue;
    if (token.nesting === 1) {
      open.push({ token, children: [] });
      continue;
    }
    const closed = token.nesting === -1 ? open.pop() : undefined;
    const parent = open.at(-1);
    const nodes = closed ? [element(closed.token, closed.children)] : leaf(token, actors, parent?.token);
    (parent?.children ?? root).push(...nodes);
  }
  return root;
}

/** Past this, laying Markdown out would freeze the page, so the text is shown as it was written. */
const MOST_FORMATTED = 50_000;

export const Markdown = memo(function Markdown({ text, className }: { text: string; className?: string }) {
  const actors = useActors();
  if (text.length > MOST_FORMATTED)
    return <div className={clsx("wrap-anywhere whitespace-pre-wrap", className)}>{text}</div>;
  return createElement("div", { className: clsx("markdown", className) }, ...render(parser.parse(text, {}), actors));
});
