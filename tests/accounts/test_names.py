"""Nobody can pass for a member by name, or receive her mentions."""

import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor

import asyncpg

from airside_client import Problem
from airside_store.migrate import MIGRATIONS
from tests.support.members import add_member, refusal
from tests.support.stack import wait_for

TWINS = [
    "Alice Ross", "alice ROSS", "Alice  Ross", "AliceRoss", "Alice\u00a0Ross", "Ali\u200bce Ross\u3164", "AIice R0ss",
    "\u0410li\u0441\u0435 R\u03bfss", "\uff21lice Ross", "\U0001d400lice Ross",
]  # fmt: skip


MIGRATION_FILES = [*sorted(MIGRATIONS.glob("00[0-7]*.sql")), MIGRATIONS / "0090_distinct_names.sql"]


def test_no_member_agent_squad_or_app_can_take_a_name_like_a_members(workspace):
    owner, other = workspace.client, add_member(workspace, "Bea")
    add_member(workspace, "Alice Ross")
    other.post("agents", {"name": "helper", "runtime": "scripted"})
    other.post("squads", {"name": "crew", "leader": "helper"})
    for name in TWINS:
        assert {
            refusal(other.patch, "/me", {"name": name}),
            refusal(other.post, "agents", {"name": name, "runtime": "scripted"}),
            refusal(other.patch, "agents/helper", {"name": name}),
            refusal(other.post, "squads", {"name": name, "leader": "helper"}),
            refusal(other.patch, "squads/crew", {"name": name}),
            refusal(owner.post, "apps", {"name": name}),
        } == {"name_taken"}, name
    assert {refusal(other.patch, "/me", {"name": name}) for name in ("HELPER", "Crew")} == {"name_taken"}
    for name in ("BEA", "Alice Rossi", "Álice Ross", "爱丽丝"):
        assert other.patch("/me", {"name": name})["name"] == name
    assert owner.post("apps", {"name": "helper"})["name"] == "helper"


def test_a_namesake_joins_under_a_number_and_gets_only_her_own_mentions(workspace):
    first, second = add_member(workspace, "Alex Chen"), add_member(workspace, "alex chen")
    second.patch("/me", {"name": "alex chen"})  # as a form does that saves all its fields
    assert {"Alex Chen", "alex chen (2)"} <= {member["name"] for member in first.all("members")}
    key = workspace.client.post("issues", {"title": "Who?"})["key"]
    workspace.client.issues.comment(key, "@Alex Chen look")
    other_key = workspace.client.post("issues", {"title": "And you?", "body": "@alex chen (2) look"})["key"]
    for member, expected in ((second, other_key), (first, key)):
        assert [notice["issue"] for notice in wait_for(lambda: member.all("inbox"))] == [expected]  # noqa: B023


def test_of_two_who_take_a_name_at_once_one_gets_it(workspace):
    def rename(member):
        try:
            return member.patch("/me", {"name": "Sam"})["name"]
        except Problem as problem:
            return problem.code

    members = [add_member(workspace, name) for name in ("Bea", "Cy")]
    with ThreadPoolExecutor() as threads:
        assert sorted(threads.map(rename, members)) == ["Sam", "name_taken"]


def test_an_upgrade_leaves_a_shared_name_to_the_member_of_the_highest_role(stack):
    async def upgrade(database):
        *released, names = (path.read_text() for path in MIGRATION_FILES)
        for migration in released:
            await database.execute(migration.partition("-- migrate: rollback")[0])
        workspace = await database.fetchval(
            "insert into workspaces (slug, name, key_prefix) values ('main', 'Main', 'AIR') returning id"
        )
        bearers = [("member", "Ada"), ("owner", "Ada"), ("admin", "\u0410da"), ("agent", "ada")]
        for role, name in [*bearers, ("agent", "code review"), ("agent", "codereview")]:
            actor = await database.fetchval(
                "insert into actors (workspace_id, type, name) values ($1, $2, $3) returning id",
                *(workspace, "agent" if role == "agent" else "member", name),
            )
            if role != "agent":
                user = await database.fetchval("insert into users (name) values ($1) returning id", name)
                await database.execute("insert into members values ($1, $2, $3, $4)", actor, workspace, user, role)
        await database.execute(names)
        return [row["name"] for row in await database.fetch("select name from actors order by created_at")]

    async def in_a_new_database():
        server, name = await asyncpg.connect(stack.database_url), f"names_{uuid.uuid4().hex}"
        await server.execute(f"create database {name}")
        database = await asyncpg.connect(stack.database_url, database=name)
        try:
            return await upgrade(database)
        finally:
            await database.close()
            await server.execute(f"drop database {name}")
            await server.close()

    assert asyncio.run(in_a_new_database()) == [
        "Ada (2)",
        "Ada",
        "\u0410da (3)",
        "ada (4)",
        "code review",
        "codereview",
    ]
