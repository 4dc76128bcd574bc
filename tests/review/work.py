"""A member's checkout with one issue, and the requests that review it."""

from tests.support.stack import git


class Work:
    def __init__(self, board, path, **settings):
        self.board, self.client, self.path = board, board.client, path
        self.repo = board.daemon.json("repo", "add", path)["name"]
        if settings:
            self.client.repos.edit(self.repo, settings)
        self.key = board.issue(repos=[self.repo])

    def run(self, *steps):
        self.agent = self.board.agent(*steps)
        self.client.issues.assign(self.key, to=self.agent)
        self.board.settle(self.key)
        return self

    def proposals(self):
        return self.client.all(f"issues/{self.key}/proposals")

    def branch(self):
        return self.proposals()[0]["branches"][0]

    def route(self, part):
        return f"sessions/{self.proposals()[0]['session']['id']}/{part}"

    def merge(self, client=None, **fields):
        return (client or self.client).post(self.route("merge"), {"head": self.branch()["head"], **fields})

    def review(self, client=None, **fields):
        return (client or self.client).post(self.route("reviews"), fields)

    def status(self):
        return self.board.status(self.key)

    def commit(self, name, text):
        (self.path / name).write_text(text)
        git(self.path, "add", name)
        git(self.path, "commit", "--message", f"Change {name}")

    def git(self, *arguments):
        return git(self.path, *arguments)
