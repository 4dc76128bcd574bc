"""What the forges' stand-ins share: one repository's issues, comments and pull requests."""

import itertools
from datetime import UTC, datetime

from aiohttp import web

from tests.connectors.stand_ins import Event, StandIn

SECRET, TOKEN, REPOSITORY = "hook-secret", "forge-token", "acme/widgets"
LONG_AGO = "2020-01-01T00:00:00Z"


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class ForgeStandIn(StandIn):
    page_items = 3
    clone_url = "https://forge.example.com/acme/widgets.git"

    def __init__(self):
        self.ids = itertools.count(1)
        self.issues, self.comments, self.labellings, self.reviews, self.failing = {}, [], [], [], set()
        super().__init__()

    def new_issue(self, body, sender, at=None, **more):
        number, at = len(self.issues) + 1, at or now()
        issue = {"number": number, "title": f"Issue {number}", "body": body, "sender": sender, "state": "open"}
        self.issues[number] = issue | {"created": at, "updated": at, "labels": [], "branch": None} | more
        return self.issues[number]

    def new_comment(self, number, body, sender, **more):
        comment = {"id": next(self.ids), "number": number, "body": body, "sender": sender, "created": now()} | more
        self.issues[number]["updated"] = comment["created"]
        self.comments.append(comment)
        return comment

    def new_pull(self, branch, target, title, body):
        return self.new_issue(body, "ada", title=title, branch=branch, target=target, commit="a" * 40)

    def say(self, text, thread=None, sender="ada", addressed=True):
        text = f"@airside {text}" if addressed else text
        said = self.new_comment(thread, text, sender) if thread else self.new_issue(text, sender)
        event = Event(said["number"], self.hook(said))
        self.deliver(event)
        return event

    def label(self, number, sender):
        self.labellings.append({"id": next(self.ids), "number": number, "sender": sender, "created": now()})
        self.issues[number].update(labels=["Airside"], updated=now())

    def pulls(self):
        return [issue for issue in self.issues.values() if issue["branch"]]

    def deliver(self, event):
        return self.post_hook(*self.signed(*event.payload, SECRET))

    def forgeries(self, text):
        issue = self.new_issue(f"@airside {text}", "ada")
        self.issues[issue["number"]] = issue | {"body": ""}
        body, headers = self.signed(*self.hook(issue), "another secret")
        return [self.post_hook(body, headers), self.post_hook(body, {})]

    def replies(self, thread):
        return [c["body"].rpartition("\n\n<!--")[0] for c in self.comments if c["number"] == thread and c.get("posted")]

    def page(self, request, items, render):
        number, size = int(request.query.get("page", 1)), self.page_items
        more = {"Link": f'<{request.url.update_query(page=number + 1)}>; rel="next"'}
        shown = [render(item) for item in items[(number - 1) * size : number * size]]
        return web.json_response(shown, headers=more if len(items) > number * size else None)

    def changed(self, since):
        return [issue for issue in list(self.issues.values()) if issue["updated"] >= since]

    def of_issue(self, request, items):
        return [item for item in items if item["number"] == int(request.match_info["number"])]

    async def post_comment(self, request):
        """The token is `ada`'s own, so only its mark tells Airside's comment from hers."""
        comment = self.new_comment(
            int(request.match_info["number"]), (await request.json())["body"], "ada", posted=True
        )
        self.loop.run_in_executor(None, self.deliver, Event(comment["number"], self.hook(comment)))
        return comment
