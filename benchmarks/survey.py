"""Every GET route, the main writes, every command that only reads and every screen, on a small and a large workspace.

Run it with `python -m benchmarks.survey [--issues 100000] [--top 8] [--only routes writes commands screens]`. The small
workspace has a hundredth of the issues, in an Airside of its own. The two are timed in turn, and the medians are shown.
"""

import argparse
import contextlib
import inspect
import re
import statistics
import time
import uuid
from functools import partial

from airside_cli import running
from airside_client.transport import segment
from benchmarks import filling
from benchmarks.measuring import running_stack
from benchmarks.tracker import WORDS
from tests.support.jobs import new_agent
from tests.web.chromium import chromium, new_context, sign_in

PATIENCE_SECONDS = 3
"""What has taken this long is not repeated."""

NOT_TIMED = ("events", "/connectors/callback", "/oidc/callback", "/oauth/consent")
"""An endless stream, and steps of a sign-in."""
QUERIES = {
    "search": [f"q={WORDS[0]}", f"q={WORDS[9000]}"],
    "issues": ["", "delegate=sample", "assignee=me&order=updated", "assignee=none&order=due", "parent={issues}"],
    "issue-counts": ["", "assignee=me", "label=label1", "group_by=assignee", "group_by=priority"],
    "inbox": ["", "unread=true", "archived=true"],
    "audit": ["", "type=app.created", "actor=Member 0"],
    "tasks": ["", "live=true", "issue={issues}"],
    "sessions": ["", "live=true", "issue={issues}"],
    "connectors/{connectors}/triggers": ["", "outcome=ignored"],
}
READING_WORDS = {
    "audit", "authorized", "checks", "comments", "diff", "doctor", "export", "invitations", "kinds", "list", "log",
    "logs", "needs", "next", "runs", "search", "show", "status", "timeline", "usage", "versions",
}  # fmt: skip
SCREENS = (
    "", "/issues?layout=board", "/issues?layout=list", "/my-issues", "/projects", "/projects/{projects}",
    "/views/{views}", "/issues/{issues}", "/issues/{issues}/review", "/issues/{issues}/compare", "/sessions/{sessions}",
    "/chats", "/inbox", f"/search?q={WORDS[0]}", "/fleet", "/usage",
)  # fmt: skip

# `loaded` resolves with the time of the first frame after the last request, once none has followed for a while.
LOADED = """
let open = 0, last = 0;
const plainFetch = fetch;
window.fetch = async (...request) => {
    open++;
    try {
        const response = await plainFetch(...request);
        if (!response.ok) window.refused = response.url;
        return response;
    } finally {
        requestAnimationFrame(() => { open--; last = performance.now(); });
    }
};
window.loaded = new Promise((resolve) => setInterval(() => {
    if (!open && last && document.querySelector("main") && performance.now() - last > 200) resolve(last);
}, 20));
"""


def timed(action, *arguments, **options):
    began = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - began


def routes(stack, examples, _browser):
    client, quoted = stack.client, {name: segment(example) for name, example in examples.items()}
    for path, item in client.get("/openapi.json")["paths"].items():
        route = path.removeprefix("/api/v1").removeprefix("/workspaces/{slug}/")
        route = re.sub(r"(\w+)/\{\w+\}", r"\1/{\1}", route)
        if "get" in item and path.startswith("/api/v1") and route not in NOT_TIMED:
            for query in QUERIES.get(route, [""]):
                name = f"{route}?{query}".rstrip("?")
                yield name, partial(timed, client.send, "GET", name.format(**quoted))


def writes(stack, _examples, _browser):
    client = stack.client

    def on_new_issue(action):
        return lambda: timed(action, client.issues.create({"title": "New"})["key"])

    def deleting(collection, **fields):
        def measure():
            made = client.post(collection, {"name": uuid.uuid4().hex, **fields})
            return timed(client.delete, f"{collection}/{made['name']}")

        return measure

    def stopping():
        key = client.issues.create({"title": "Wait", "to": absent, "when_online": True})["key"]
        return timed(client.tasks.stop, client.tasks.all(issue=key)[0]["id"])

    def bulk_edit():
        keys = [f"AIR-{number}" for number in range(1, 51)]
        return timed(client.post, "bulk-edits", {"keys": keys, "change": {"title": uuid.uuid4().hex}})

    absent = new_agent(client, "codex")
    delegated = iter(range(62, 10**6, 4))
    yield "create an issue", partial(timed, client.issues.create, {"title": "New", "labels": ["label1"]})
    yield "change its status", on_new_issue(lambda key: client.issues.edit(key, {"status": "done"}))
    yield "assign it", on_new_issue(lambda key: client.issues.assign(key, to="Member 1"))
    yield "delegate it", on_new_issue(lambda key: client.issues.assign(key, to=absent, when_online=True))
    yield "comment on it", on_new_issue(lambda key: client.issues.comment(key, "A comment"))
    yield "stop a task", stopping
    yield "edit 50 issues", bulk_edit
    yield "delete an issue with a session", lambda: timed(client.issues.delete, f"AIR-{next(delegated)}")
    yield "mark the inbox read", partial(timed, client.post, "inbox/read", {})
    yield "delete an unused label", deleting("labels")
    yield "delete an unused project", deleting("projects")
    yield "delete an unused status", deleting("statuses", category="todo")
    yield "delete an unused repository", deleting("repos", url="https://git.example.com/unused.git")
    yield "delete an unused squad", deleting("squads", leader="sample")


def commands(stack, examples, _browser):
    def walk(app, words):
        if app.default_command and words[-1] in READING_WORDS:
            first = next(iter(inspect.signature(app.default_command).parameters.values()))
            collection = "issues" if first.name == "key" else f"{words[0]}s"
            example = WORDS[0] if words[-1] == "search" else typed.get(collection)
            yield " ".join(words), partial(timed, stack.cli, *words, *[example][: first.default is first.empty])
        for word in app:
            if not word.startswith("-"):
                yield from walk(app[word], [*words, word])

    typed = examples | {name: examples[name][:8] for name in ("tasks", "sessions")}
    yield "--help", partial(timed, stack.cli, "--help")
    yield from walk(running.build(), [])


def screens(stack, examples, browser):
    """Each is a whole page load, with the scripts cached."""

    def load(path):
        page.goto(f"{stack.url}/main{path}", wait_until="commit")
        milliseconds, refused = page.evaluate("loaded.then((at) => [at, window.refused])")
        assert not refused, refused
        return milliseconds / 1000

    context = new_context(browser)
    context.add_init_script(LOADED)
    sign_in(context, stack.client)
    page = context.new_page()
    load("/settings")
    sections = page.locator("a[href*='/settings/']")
    sections.first.wait_for()
    for path in [*SCREENS, *sections.evaluate_all("links => links.map((a) => a.pathname.replace('/main', ''))")]:
        yield path or "/", partial(load, path.format(**examples))


KINDS = {"routes": (routes, 9), "writes": (writes, 7), "commands": (commands, 2), "screens": (screens, 2)}


def compare(small, large, rounds):
    """The median milliseconds of each, which of two rounds is the quicker."""
    times = []
    while len(times) < rounds and sum(map(sum, times)) < PATIENCE_SECONDS:
        times.append((small(), large()))
    return [1000 * statistics.median_low(each) for each in zip(*times, strict=True)]


def show_worst(kind, figures, sizes, top):
    small, large = (statistics.median(each) for each in zip(*figures.values(), strict=True))
    print(f"\n{f'{len(figures)} {kind}, in ms':56}{sizes[0]:10,}{sizes[1]:10,}{'ratio':>8}")
    print(f"{'the median':56}{small:10.1f}{large:10.1f}{large / small:8.1f}")
    for heading, measure in {
        "slowest": lambda _, large: large,
        "growing most": lambda small, large: large / small,
    }.items():
        print(f"{heading}:")
        for name, (small, large) in sorted(figures.items(), key=lambda item: -measure(*item[1]))[:top]:
            print(f"  {name:54}{small:10.1f}{large:10.1f}{large / small:8.1f}", flush=True)


def survey(filled, sizes, kinds, top):
    with chromium() as browser:
        for kind in kinds:
            find, rounds = KINDS[kind]
            small, large = (dict(find(stack, examples, browser)) for stack, examples in filled)
            show_worst(kind, {name: compare(small[name], large[name], rounds) for name in small}, sizes, top)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--issues", type=int, default=100_000)
    parser.add_argument("--top", type=int, default=8)
    parser.add_argument("--only", nargs="+", choices=KINDS, default=KINDS)
    options = parser.parse_args()
    sizes = (max(100, options.issues // 100), options.issues)
    with contextlib.ExitStack() as cleanup:
        stacks = [cleanup.enter_context(running_stack(filling.SETTINGS)) for _ in sizes]
        filled = [(stack, filling.fill(stack, size)) for stack, size in zip(stacks, sizes, strict=True)]
        survey(filled, sizes, options.only, options.top)


if __name__ == "__main__":
    main()
