"""Whose words the texts are that were stored before writers were recorded."""

import uuid

import asyncpg
import pytest

from airside_store.migrate import MIGRATIONS

pytestmark = [pytest.mark.anyio, pytest.mark.xdist_group("consent")]

EARLIER_DATA = """
insert into workspaces (slug, name, key_prefix) values ('team', 'Team', 'T'), ('alone', 'Alone', 'A');
insert into statuses select id, 'todo', 'todo' from workspaces;
insert into users (name) values ('Ada'), ('Bea');
insert into actors (workspace_id, type, name)
select w.id, 'member', u.name from workspaces w, users u where w.slug = 'team' or u.name = 'Ada';
insert into members select a.id, a.workspace_id, u.id, 'owner' from actors a join users u using (name);
insert into issues (workspace_id, number, key, title, status, category, creator_id, import_key)
select workspace_id, n, 'T-' || n, title, 'todo', 'todo', a.id, case when title = 'imported' then gen_random_uuid() end
from actors a, unnest('{untouched,edited,imported}'::text[]) with ordinality t (title, n) where a.name = 'Ada';
insert into comments (workspace_id, issue_id, author_id, body) select workspace_id, id, creator_id, title from issues;
insert into events (position, workspace_id, type, actor_id, issue_id, data, at)
select 1, workspace_id, 'issue.updated', a.id, i.id, '{"changes": {"body": {}}}', now()
from issues i join actors a using (workspace_id) where i.title = 'edited' and a.name = 'Bea';
insert into projects (workspace_id, name, notes) select id, 'Shop', 'notes' from workspaces;
"""

OWN_TEXTS = """
select w.slug, t.what from workspaces w, lateral (
    select 'issue ' || title, voice from issues where workspace_id = w.id
    union all select 'comment ' || body, voice from comments where workspace_id = w.id
    union all select 'notes', voice from projects p join wordings on subject_id = p.id and field = 'notes'
              where p.workspace_id = w.id
    union all select 'all', w.sole_voice) t (what, voice)
where t.voice in (select id from actors where name = 'Ada') order by t.what
"""


async def test_a_text_stays_its_authors_only_where_nobody_else_can_have_changed_it(consent_stack):
    server, name = await asyncpg.connect(consent_stack.database_url), f"consent_{uuid.uuid4().hex}"
    await server.execute(f"create database {name}")
    database = await asyncpg.connect(consent_stack.database_url, database=name)
    try:
        for migration in sorted(MIGRATIONS.glob("*.sql")):
            if migration.stem == "0110_consent":
                await database.execute(EARLIER_DATA)
            await database.execute(migration.read_text().partition("-- migrate: rollback")[0])
        rows = await database.fetch(OWN_TEXTS)
    finally:
        await database.close()
        await server.execute(f"drop database {name}")
        await server.close()

    assert [what for slug, what in rows if slug == "team"] == ["comment edited", "comment untouched", "issue untouched"]
    assert len([what for slug, what in rows if slug == "alone"]) == 8
