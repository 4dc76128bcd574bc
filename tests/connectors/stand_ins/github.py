"""GitHub, with Airside installed as an App. `python -m tests.connectors.github_description` checks it."""

import functools
import hashlib
import hmac
import json

from aiohttp import web
from joserfc import jwt
from joserfc.jwk import RSAKey

from tests.connectors.stand_ins._forge import REPOSITORY, SECRET, TOKEN, ForgeStandIn, now

WEB = f"https://github.example.com/{REPOSITORY}"


@functools.cache
def _key():
    return RSAKey.generate_key(2048)


class GitHub(ForgeStandIn):
    prefix = ""
    polls_fail = False

    def __init__(self):
        self.tokens, self.exchanges = {TOKEN}, []
        super().__init__()

    def settings(self):
        app = {"app_id": "7", "private_key": _key().as_pem(private=True).decode()}
        return {"repository": REPOSITORY, "api_url": self.url, "webhook_secret": SECRET, **app}

    def expire_tokens(self):
        self.tokens = {TOKEN}

    def throttled(self):
        body = {"message": "You have exceeded a secondary rate limit."}
        return web.json_response(body, status=403, headers={"Retry-After": "1"})

    async def is_post(self, request):
        return request.method == "POST" and request.path.startswith(f"{self.prefix}/repos")

    def signed(self, event, payload, secret):
        body = json.dumps(payload).encode()
        signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
        return body, {"X-GitHub-Event": event, "X-Hub-Signature-256": signature, "Content-Type": "application/json"}

    def hook(self, said):
        about = {"repository": {"full_name": REPOSITORY}}
        if "id" not in said:
            return "issues", {"action": "opened", "issue": self.issue(said), **about}
        issue = self.issue(self.issues[said["number"]])
        return "issue_comment", {"action": "created", "issue": issue, "comment": self.comment(said), **about}

    def user(self, name):
        return (
            {"id": 9, "login": "helper[bot]", "type": "Bot"}
            if name == "bot"
            else {"id": 1, "login": name, "type": "User"}
        )

    def issue(self, issue):
        shown = {name: issue[name] for name in ("number", "title", "body")}
        shown |= {"state": issue["state"].replace("merged", "closed"), "labels": [{"name": n} for n in issue["labels"]]}
        link = f"{WEB}/{'pull' if issue['branch'] else 'issues'}/{issue['number']}"
        return shown | {"user": self.user(issue["sender"]), "html_url": link, "created_at": issue["created"]}

    def comment(self, comment):
        link = f"{WEB}/issues/{comment['number']}#issuecomment-{comment['id']}"
        shown = {"id": comment["id"], "body": comment["body"], "html_url": link, "created_at": comment["created"]}
        return shown | {"user": self.user(comment["sender"])}

    def pull(self, pull):
        ends = {"head": (pull["branch"], pull["commit"]), "base": (pull["target"], "b" * 40)}
        shown = {end: {"ref": ref, "sha": sha, "repo": {"id": 1}} for end, (ref, sha) in ends.items()}
        shown["merged_at"] = pull["updated"] if pull["state"] == "merged" else None
        return self.issue(pull) | shown | {"closed_at": None if pull["state"] == "open" else pull["updated"]}

    def review(self, review):
        shown = self.comment(review)
        return shown | {"state": "COMMENTED", "body": "", "submitted_at": shown.pop("created_at")}

    def line_comment(self, review):
        return self.comment(review) | {"path": review["path"], "line": 1, "pull_request_review_id": review["id"]}

    def labelling(self, event):
        shown = {"id": event["id"], "event": "labeled", "label": {"name": "Airside"}, "created_at": event["created"]}
        return shown | {"actor": self.user(event["sender"])}

    def check_runs(self, commit):
        run = {"name": "tests", "conclusion": "failure", "output": {"summary": "2 tests failed"}, "html_url": WEB}
        return {"check_runs": [run] * (commit in self.failing)}

    def handlers(self):
        """Each gives JSON or a response, and is listed under GitHub's own name for its path."""

        def one(request):
            return self.issues[int(request.match_info["number"])]

        def listing(render, items):
            return lambda request: self.page(request, items(request), render)

        def permission(request):
            return {"permission": "write" if request.match_info["username"] in ("ada", "helper[bot]") else "read"}

        def new_token(_):
            self.tokens.add(token := f"installation-{next(self.ids)}")
            return {"token": token}

        async def post_comment(request):
            return self.comment(await self.post_comment(request))

        async def open_pull(request):
            fields = await request.json()
            return self.pull(self.new_pull(fields["head"], fields["base"], fields["title"], fields["body"]))

        repo = {"full_name": REPOSITORY, "clone_url": self.clone_url, "default_branch": "main"}
        return {
            "GET /installation": lambda _: {"id": 42},
            "POST //app/installations/{installation_id}/access_tokens": new_token,
            "GET ": lambda _: repo | {"clone_url": self.clone_url, "permissions": {"push": True, "admin": True}},
            "GET /collaborators/{username}/permission": permission,
            "GET /issues": listing(self.issue, lambda r: self.changed(r.query["since"])),
            "GET /issues/comments": listing(
                self.comment, lambda r: [c for c in self.comments if c["created"] >= r.query["since"]]
            ),
            "GET /issues/{number}": lambda r: self.issue(one(r)),
            "GET /issues/{number}/events": listing(self.labelling, lambda r: self.of_issue(r, self.labellings)),
            "GET /issues/{number}/comments": listing(self.comment, lambda r: self.of_issue(r, self.comments)),
            "POST /issues/{number}/comments": post_comment,
            "GET /pulls": listing(self.pull, lambda _: [p for p in self.pulls() if p["state"] == "open"]),
            "POST /pulls": open_pull,
            "GET /pulls/{number}": lambda r: self.pull(one(r)),
            "GET /pulls/{number}/reviews": listing(self.review, lambda r: self.of_issue(r, self.reviews)),
            "GET /pulls/{number}/comments": listing(self.line_comment, lambda r: self.of_issue(r, self.reviews)),
            "GET /commits/{ref}/status": lambda _: {"statuses": []},
            "GET /commits/{ref}/check-runs": lambda r: self.check_runs(r.match_info["ref"]),
        }

    def routes(self):
        def route(name, handle):
            method, path = name.split(" ")
            path = path[1:] if path.startswith("//") else "/repos/{owner}/{repo}" + path
            return web.route(method, self.prefix + path, functools.partial(self._answer, path, handle))

        return [route(*each) for each in self.handlers().items()]

    async def _answer(self, path, handle, request):
        token = request.headers.get("Authorization", " ").split(" ")[1]
        if "installation" in path:
            assert jwt.decode(token, _key(), ["RS256"]).claims["iss"] == "7"
        elif token not in self.tokens:
            return web.json_response({"message": "Bad credentials"}, status=401)
        if self.polls_fail and "since" in request.query:
            return web.Response(status=503)
        result = handle(request)
        result = await result if hasattr(result, "send") else result
        status = 201 if request.method == "POST" else 200
        response = result if isinstance(result, web.Response) else web.json_response(result, status=status)
        sent = await request.json() if request.body_exists else None
        self.exchanges.append((request.method, path, dict(request.query), sent, status, response.body))
        response.etag = hashlib.sha256(response.body).hexdigest()
        return (
            web.Response(status=304) if request.headers.get("If-None-Match") == response.headers["ETag"] else response
        )

    def review_line(self, number, path, body):
        review = {"id": next(self.ids), "number": number, "path": path, "body": body, "sender": "ada"}
        self.reviews.append(review | {"created": now()})


stand_in = GitHub
