"""A workspace that has been used for years: one real example of everything, copied inside PostgreSQL."""

import asyncpg
import uvloop

from benchmarks.tracker import MEMBERS, timed_import
from tests.support.jobs import Job, script
from tests.support.members import add_member
from tests.support.stack import create_repo, wait_for

SETTINGS = {"AIRSIDE_OUTBOUND_ALLOW": "127.0.0.1"}
"""The webhook and the connector, which are both switched off, have the stack's own address."""

_COLUMNS = """
select attname from pg_attribute
where attrelid = $1::regclass and attnum > 0 and not attisdropped and attgenerated = '' and attidentity = ''
"""
# Every second issue has a session, as if it had been delegated. Every hundredth stands for a chat.
_COPIES = """
create temporary table copies as
select number, category, case when number % 100 > 0 then id end as issue, gen_random_uuid() as session,
       gen_random_uuid() as task, now() - interval '5 minutes' * (max(number) over () - number + 1) as at
from issues where number % 2 = 0 and delegate_id is null
"""
_OF_A_TASK = {"session_id": "session", "task_id": "task", "issue_id": "issue", "created_at": "c.at"}
_CHANGED = {
    "sessions": {
        "id": "session",
        "title": "case when issue is null then 'A chat' end",
        "private_to": "case when issue is null then (select owner_id from agents) end",
    },
    "tasks": {"id": "task", "started_at": "c.at", "finished_at": "c.at + interval '1 minute'"},
    "attempts": {"token_hash": "task::text"},
    "branches": {"unmerged": "category = 'in_review'"},
}
_LOGS = """
update issues
set delegate_id = (select id from agents), assignee_id = creator_id, delegated_by_id = creator_id,
    sponsor_id = creator_id
where id in (select issue from copies where number % 10 = 0 and category in ('in_review', 'cancelled'));

insert into comments (workspace_id, issue_id, author_id, body)
select workspace_id, id, creator_id, words from issues, unnest(array[title, right(title || ' ' || body, 60)]) words;

insert into notices (member_id, type, actor_id, issue_id, read, created_at)
select creator_id, 'status', creator_id, id, number % 50 > 0, now() from issues;

insert into autopilot_runs (autopilot_id, trigger, missed, issue_id, session_id, created_at)
select id, 'manual', 0, issue, session, at from autopilots, copies where issue is not null;

insert into deliveries (endpoint_id, channel, event, payload, state, due_at)
select id, 'webhook', 'issue.created', '{}', 'delivered', null from endpoints, copies;

insert into triggers (connector_id, id, thread, kind, sender_id, sender_name, summary, outcome)
select id, number, number, 'message', 'U1', 'Someone', 'Hello', 'unaddressed' from connectors, copies;

insert into outbox (workspace_id, type, actor_id, subject_id, data)
select workspace_id, type, actor_id, subject_id, data
from (select * from events where type = 'member.joined' limit 2) joinings, copies;
"""


def add_examples(stack):
    """The name or id of an example of each collection of the API."""
    client, named = stack.client, {"name": "sample"}
    stack.cli("repo", "add", create_repo(stack.root / "sample"))
    skill = "---\nname: sample\ndescription: An example\n---\n"
    stack.cli("skill", "import", create_repo(stack.root / "skill", {"SKILL.md": skill}))
    for collection, fields in {
        "agents": {"runtime": "scripted"},
        "apps": {"name": "robot"},
        "autopilots": {"agent": "sample", "prompt": script("say Done."), "cron": "0 9 29 2 *"},
        "budgets": {"tokens": 10**12},
        "squads": {"name": "crew", "leader": "sample"},
        "webhooks": {"url": stack.url, "enabled": False},
        "connectors": {
            "kind": "telegram",
            "enabled": False,
            "agent": "sample",
            "settings": {"bot_token": "1:a", "api_url": stack.url},
        },
    }.items():
        client.post(collection, named | fields)
    job = Job(client, "flood 8 200", "write notes.txt yes", "usage 900 40 0.01", "say Done.", to="sample")
    task = job.ended()
    return {
        **dict.fromkeys(("agents", "autopilots", "budgets", "connectors", "repos", "skills", "webhooks"), "sample"),
        "apps": "robot",
        "attachments": client.post("attachments", b"Some text", name="a.txt", issue=job.key)["id"],
        "comments": client.issues.comments(job.key)[0]["id"],
        "exports": "issues",
        "imports": client.post("imports", b"Title\nOne\n")["id"],
        "inbox": wait_for(lambda: client.get("inbox")["items"])[0]["id"],
        "issues": job.key,
        "labels": "label1",
        "machines": client.machines.all()[0]["id"],
        "members": MEMBERS[0],
        "projects": client.get("projects/project1")["id"],
        "sessions": task["session_id"],
        "squads": "crew",
        "statuses": "todo",
        "tasks": task["id"],
        "versions": 1,
        "views": client.post("views", named | {"query": "assignee=me"})["id"],
        "workspaces": "main",
    }


async def copy_history(database_url):
    connection = await asyncpg.connect(database_url)
    await connection.execute("set session_replication_role = replica")  # skips the checks of foreign keys
    await connection.execute(_COPIES)
    for table in ("sessions", "tasks", "attempts", "prompts", "activities", "branches", "changes", "raw_output"):
        columns = [name for [name] in await connection.fetch(_COLUMNS, table)]
        changed = _OF_A_TASK | _CHANGED.get(table, {})
        names, values = (f'"{name}"' for name in columns), (changed.get(name, f'o."{name}"') for name in columns)
        await connection.execute(
            f"insert into {table} ({', '.join(names)}) select {', '.join(values)} from copies c, {table} o"
        )
    await connection.execute(_LOGS)
    await connection.execute("vacuum analyze")  # as autovacuum would have, had the rows come over years
    await connection.close()


def fill(stack, issues):
    """Returns the examples. Each issue has two comments, a notice and an entry in the audit log."""
    for name in MEMBERS:
        add_member(stack.client, name)
    timed_import(stack.client, issues)
    examples = add_examples(stack)
    uvloop.run(copy_history(stack.database_url))
    wait_for(lambda: not stack.sql("select 1 from outbox limit 1"), timeout=600)
    return examples
