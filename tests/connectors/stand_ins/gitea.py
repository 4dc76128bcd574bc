"""Gitea, for the faults that the real server in test_gitea.py cannot be made to have."""

from tests.connectors.stand_ins import StandIn
from tests.connectors.stand_ins._forge import REPOSITORY, SECRET, TOKEN
from tests.connectors.stand_ins.github import GitHub


class Gitea(GitHub):
    prefix = "/api/v1"
    throttled = StandIn.throttled

    def settings(self):
        return {"repository": REPOSITORY, "url": self.url, "token": TOKEN, "webhook_secret": SECRET}

    def page(self, request, items, render):
        response = super().page(request, items, render)
        response.headers.pop("Link", None)
        response.headers["X-Total-Count"] = str(len(items))
        return response

    def user(self, name):
        return {"id": -2, "login": "gitea-actions"} if name == "bot" else {"id": 1, "login": name}


stand_in = Gitea
