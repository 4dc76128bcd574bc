"""GitLab, with a personal access token."""

import functools
import json

from aiohttp import web

from tests.connectors.stand_ins._forge import REPOSITORY, SECRET, TOKEN, ForgeStandIn

WEB = f"https://gitlab.example.com/{REPOSITORY}/-"


def _user(name):
    return {"username": "project_1_bot_4f2a" if name == "bot" else name}


def _item(issue):
    shown = {"iid": issue["number"], "title": issue["title"], "description": issue["body"], "labels": issue["labels"]}
    shown |= {"state": issue["state"].replace("open", "opened"), "author": _user(issue["sender"])}
    shown |= {"web_url": f"{WEB}/{'merge_requests' if issue['branch'] else 'issues'}/{issue['number']}"}
    shown |= {"closed_at": issue["updated"] if issue["state"] == "closed" else None, "sha": issue.get("commit")}
    return shown | {"created_at": issue["created"], "source_project_id": 1, "target_project_id": 1}


def _note(comment):
    shown = {"id": comment["id"], "body": comment["body"], "author": _user(comment["sender"]), "system": False}
    place = {"position": {"new_path": comment["path"], "new_line": 1}} if "path" in comment else {}
    return shown | place | {"created_at": comment["created"]}


def _labelling(event):
    shown = {"id": event["id"], "action": "add", "label": {"name": "Airside"}}
    return shown | {"user": _user(event["sender"]), "created_at": event["created"]}


class GitLab(ForgeStandIn):
    def settings(self):
        return {"repository": REPOSITORY, "url": self.url, "token": TOKEN, "webhook_secret": SECRET}

    def hook(self, said):
        return ("Note Hook", {"object_kind": "note"}) if "id" in said else ("Issue Hook", {"object_kind": "issue"})

    def signed(self, event, payload, secret):
        return json.dumps(payload), {"X-Gitlab-Event": event, "X-Gitlab-Token": secret, "Idempotency-Key": "1"}

    def review_line(self, number, path, body):
        self.new_comment(number, body, "ada", path=path)

    def item(self, issue):
        return _item(issue) | {"user_notes_count": sum(c["number"] == issue["number"] for c in self.comments)}

    def routes(self):
        async def project(_):
            shown = {"path_with_namespace": REPOSITORY, "http_url_to_repo": self.clone_url, "default_branch": "main"}
            return shown | {"permissions": {"project_access": {"access_level": 40}, "group_access": None}}

        async def members(request):
            known = [("ada", 30), ("stranger", 20), ("stranger2", 50)]
            return [
                {"username": name, "access_level": level} for name, level in known if request.query["query"] in name
            ]

        async def items(request):
            query, wants_pulls = request.query, request.match_info["kind"] == "merge_requests"
            found = [
                each for each in self.changed(query.get("updated_after", "")) if bool(each["branch"]) == wants_pulls
            ]
            if "source_branch" in query:
                found = [each for each in found if (each["branch"], each["state"]) == (query["source_branch"], "open")]
            return self.page(request, found, self.item)

        async def merge_request(request):
            pull = self.issues[int(request.match_info["number"])]
            status = "failed" if pull["commit"] in self.failing else "success"
            pipeline = {"id": 5, "status": status, "sha": pull["commit"], "ref": pull["branch"]}
            return self.item(pull) | {"head_pipeline": pipeline | {"web_url": f"{WEB}/pipelines/5"}}

        async def open_merge_request(request):
            fields = await request.json()
            return self.item(
                self.new_pull(*map(fields.get, ("source_branch", "target_branch", "title", "description")))
            )

        async def notes(request):
            return self.page(request, self.of_issue(request, self.comments), _note)

        async def post_note(request):
            return _note(await self.post_comment(request))

        async def labellings(request):
            return self.page(request, self.of_issue(request, self.labellings), _labelling)

        async def jobs(_):
            return [{"name": "tests", "web_url": f"{WEB}/jobs/6"}]

        handlers = {
            "GET ": project,
            "GET /members/all": members,
            "GET /{kind:issues|merge_requests}": items,
            "POST /merge_requests": open_merge_request,
            "GET /merge_requests/{number}": merge_request,
            "GET /{kind}/{number}/notes": notes,
            "POST /{kind}/{number}/notes": post_note,
            "GET /{kind}/{number}/resource_label_events": labellings,
            "GET /pipelines/5/jobs": jobs,
        }
        return [
            web.route(
                name.split(" ")[0], "/api/v4/projects/{id}" + name.split(" ")[1], functools.partial(_answer, handle)
            )
            for name, handle in handlers.items()
        ]


async def _answer(handle, request):
    if request.headers.get("PRIVATE-TOKEN") != TOKEN:
        return web.json_response({"message": "401 Unauthorized"}, status=401)
    assert request.match_info["id"] == REPOSITORY
    result = await handle(request)
    return result if isinstance(result, web.Response) else web.json_response(result)


stand_in = GitLab
