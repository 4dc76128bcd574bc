"""Checks the GitHub adapter and its stand-in against GitHub's published description and example payloads.

    python -m tests.connectors.github_description [OPENAPI_JSON WEBHOOK_EXAMPLES_JSON]

With no paths, npm fetches both into a temporary folder.
"""

import asyncio
import json
import re
import subprocess
import sys
import tarfile
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import httpx
from jsonschema import Draft4Validator

from airside_connectors.adapters.github import GitHub, GitHubSettings
from airside_connectors.interface import Answer, Webhook
from airside_protocol.connectors import Reply
from tests.connectors.stand_ins import github
from tests.connectors.stand_ins._forge import SECRET

PUBLISHED = {
    "@octokit/openapi@24.0.0": "package/generated/api.github.com.json",
    "@octokit/webhooks-examples@7.6.1": "package/api.github.com/index.json",
}


def fetch(package, member):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        with tarfile.open(next(Path(folder).iterdir())) as archive:
            return json.load(archive.extractfile(member))


class Link:
    """Enough of the pipeline for an adapter to run alone."""

    created_at = datetime(2010, 1, 1, tzinfo=UTC)

    def __init__(self):
        self.taken, self.pulls, self.polls = [], [], 0

    async def request(self, method, url, **options):
        got = httpx.request(method, url, **options)
        return Answer(got.status_code, got.headers, got.content, got.links.get("next", {}).get("url"))

    async def take(self, triggers, cursor=None):
        self.taken += triggers

    async def cursor(self):
        return {}

    async def open_pulls(self):
        return self.pulls

    async def poll_soon(self):
        self.polls += 1


async def use_everything(outside):
    adapter = GitHub(GitHubSettings(**outside.settings()), link := Link())
    await adapter.test()
    await adapter.remote()
    link.pulls.append((await adapter.open_pull("work", None, "Title", "Body")).number)
    await adapter.find_pull("work")
    outside.review_line(1, "a.txt", "Change it")
    outside.failing.add("a" * 40)
    outside.label(outside.say("A request").thread, "ada")
    outside.say("A comment", quiet := outside.say("Old").thread)
    outside.issues[quiet]["updated"] = ""
    await adapter.poll()
    await adapter.may_ask(link.taken[0])
    await adapter.send(Reply(id="1", thread=f"#{quiet}", address={}, kind="notice", text="Hi", repeat=True, data={}))


class Description:
    def __init__(self, document):
        self.document = document
        self.paths = {re.sub(r"{\w+}", "{}", path): item for path, item in document["paths"].items()}

    def resolved(self, node):
        while "$ref" in node:
            steps, node = node["$ref"].split("/")[1:], self.document
            for step in steps:
                node = node[step]
        return node

    def faults(self, value, schema, where, complete):
        """Every field must be declared. A `complete` value also has all that are required."""
        schema = self.resolved(schema)
        if value is None:
            return [] if schema.get("nullable") else [f"{where} cannot be null"]
        if choices := schema.get("oneOf") or schema.get("anyOf"):
            return min((self.faults(value, choice, where, complete) for choice in choices), key=len)
        if isinstance(value, list):
            return [fault for item in value for fault in self.faults(item, schema["items"], f"{where}[]", complete)]
        if not isinstance(value, dict):
            return [f"{where}: {error.message}" for error in Draft4Validator(schema).iter_errors(value)]
        fields = schema.get("properties", {})
        faults = [f"{where}.{name} is not declared" for name in value.keys() - fields.keys()]
        faults += [
            f"{where}.{name} is missing" for name in schema.get("required", []) if complete and name not in value
        ]
        for name in value.keys() & fields.keys():
            faults += self.faults(value[name], fields[name], f"{where}.{name}", complete)
        return faults

    def check(self, method, path, query, sent, status, body):
        name, operation = f"{method} {path}", self.paths[re.sub(r"{\w+}", "{}", path)][method.lower()]
        parameters = {each["name"]: each["schema"] for each in map(self.resolved, operation["parameters"])}
        asked = {key: int(value) if value.isdigit() else value for key, value in query.items()}
        faults = self.faults(asked, {"properties": parameters}, f"{name} query", True)
        if sent:
            faults += self.faults(sent, operation["requestBody"]["content"]["application/json"]["schema"], name, True)
        answer = self.resolved(operation["responses"][str(status)])["content"]["application/json"]["schema"]
        return faults + self.faults(json.loads(body), answer, f"{name} answer", False)


def fields_of(value, prefix=""):
    pairs = value.items() if isinstance(value, dict) else ()
    return {field for name, part in pairs for field in (prefix + name, *fields_of(part, f"{prefix}{name}."))}


async def check_webhooks(outside, examples):
    """The adapter reads every example, and the stand-in's payloads have no field that the examples lack."""
    faults, count = [], 0
    for said in (outside.issues[2], outside.comments[0]):
        event, payload = outside.hook(said)
        known = set().union(*map(fields_of, examples[event]))
        faults += [f"{event} has no {field}" for field in fields_of(payload) - known]
    for event, payloads in examples.items():
        for payload in payloads:
            repository = (payload.get("repository") or {}).get("full_name", "acme/widgets")
            settings = GitHubSettings(repository=repository, token="unused", webhook_secret=SECRET)
            adapter = GitHub(settings, link := Link())
            link.pulls = [payload.get("pull_request", {}).get("number", 1)]
            body, headers = outside.signed(event, payload, SECRET)
            await adapter.receive(Webhook({name.lower(): value for name, value in headers.items()}, body))
            is_comment = (event, payload.get("action")) == ("issue_comment", "created")
            if [each.text for each in link.taken] != ([payload["comment"]["body"]] if is_comment else []):
                faults.append(f"{event} {payload.get('action')} gave {link.taken}")
            has_failed = event == "check_run" and payload["check_run"]["conclusion"] == "failure"
            if (has_failed or event.startswith("pull_request")) and not link.polls:
                faults.append(f"{event} {payload.get('action')} asked for no poll")
            count += 1
    return faults, count


def main():
    given = [json.loads(Path(path).read_bytes()) for path in sys.argv[1:]]
    document, examples = given or [fetch(*each) for each in PUBLISHED.items()]
    description, outside = Description(document), github.GitHub()
    asyncio.run(use_everything(outside))
    faults = [fault for exchange in outside.exchanges for fault in description.check(*exchange)]
    used = {exchange[:2] for exchange in outside.exchanges}
    if len(used) != len(outside.handlers()):
        faults.append(f"Only {len(used)} of the stand-in's {len(outside.handlers())} operations were used.")
    more, count = asyncio.run(check_webhooks(outside, {each["name"]: each["examples"] for each in examples}))
    outside.close()
    print(*sorted({*faults, *more}), f"Checked {len(used)} operations and {count} example payloads.", sep="\n")
    return bool(faults or more)


if __name__ == "__main__":
    sys.exit(main())
