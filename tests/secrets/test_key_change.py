import asyncio
import json
import signal

import asyncpg
import pytest

from airside_chassis.home import write_private
from airside_cli.stack import database
from airside_cli.stack.state import Secrets
from airside_store.vault import Vault
from tests.support.jobs import Job, new_agent
from tests.support.stack import create_repo, wait_for

SECRET = "very-private-value"
NEW_KEY = "a-key-of-the-operators-own-choice"


@pytest.fixture(scope="module")
def server(new_module_stack):
    stack = new_module_stack()
    stack.cli("repo", "add", create_repo(stack.root / "shop"), "--setup-env", f"NPM_TOKEN={SECRET}")
    stack.client.post("webhooks", {"name": "hook", "url": "https://hooks.invalid/in", "events": ["label.created"]})
    stack.job = Job(stack.client, "shell echo $DB_PASS > ~/note", agent={"env": {"DB_PASS": SECRET}}, repos=["shop"])
    stack.job.ended()
    return stack


def key_of(stack):
    return json.loads((stack.home / "stack/secrets.json").read_text())["secret_key"]


async def sealed_values(url):
    """Every value in the database that is a Fernet token, whatever its column is called."""
    async with database.connect(url) as connection:
        columns = await connection.fetch(
            """select table_name, column_name from information_schema.columns join information_schema.tables
               using (table_schema, table_name)
               where table_schema = 'public' and data_type = 'bytea' and table_type = 'BASE TABLE'"""
        )
        rows = [await connection.fetch(f"select {column} from {table}") for table, column in columns]
    return [value for each in rows for (value,) in each if value and value.startswith(b"gAAAA")]


def opened(url, key):
    return sorted(repr(Vault(key).open(value)) for value in asyncio.run(sealed_values(url)))


@pytest.fixture
def stopped(server, monkeypatch):
    """The URL of the server's database, which runs without its services, as under Compose or Helm."""
    server.down()
    monkeypatch.setenv("AIRSIDE_HOME", str(server.home))
    with database.started(server.home / "postgres", Secrets.load()) as url:
        yield url


def test_everything_works_under_the_new_key_even_if_the_change_was_cut_short(server):
    old, before = key_of(server), opened(server.database_url, key_of(server))
    assert "airside down" in server.refusal("key", "change")
    outside = {"AIRSIDE_DATABASE_URL": server.database_url, "AIRSIDE_SECRET_KEY": old, "AIRSIDE_HOME": "elsewhere"}
    assert "stop them" in server.refusal("key", "change", "--new-key-file", "/dev/stdin", input=NEW_KEY, env=outside)
    server.down()
    assert server.json("key", "change")["secrets"] >= len(before) >= 4
    new = key_of(server)
    assert new != old

    # As a kill leaves it after the database has changed, but before the key has.
    secrets = server.home / "stack/secrets.json"
    secrets.write_text(secrets.read_text().replace(new, old))
    write_private(server.home / "stack/next_secret_key", new)
    assert "airside key change" in server.refusal("up", "--detach", "--port", server.port)
    assert "airside key change" in server.refusal("backup", server.root / "backup.zip")
    assert server.json("key", "change")["unreadable"] == 0
    assert key_of(server) == new

    server.job.client = server.up().client
    assert set(before) <= set(opened(server.database_url, new))
    server.job.comment('```script\nshell test "$(cat ~/note)" = "$DB_PASS" && echo same\nsay {result}\n```')
    assert server.job.ended(2)["status"] == "completed"
    assert server.job.replies()[-1].strip() == "same"
    assert Job(server.client, "say Done.", to=new_agent(server.client)).ended()["status"] == "completed"


def test_a_kill_in_mid_transaction_loses_nothing_in_a_folder_of_secrets(server, stopped, terminal, tmp_path):
    old, file = key_of(server), tmp_path / "airside_secret_key"
    before = opened(stopped, old)
    file.write_text(old)
    env = {"AIRSIDE_SECRETS_DIR": str(tmp_path), "AIRSIDE_DATABASE_URL": stopped}
    with asyncio.Runner() as runner:
        blocker = runner.run(asyncpg.connect(stopped))
        runner.run(blocker.execute("begin; lock table setup_secrets"))
        with terminal.spawn("key", "change", env=env) as change:
            wait_for(lambda: runner.run(blocker.fetchval("select count(*) from pg_locks where not granted")))
            change.send_signal(signal.SIGKILL)
        runner.run(blocker.close())
    assert opened(stopped, file.read_text()) == before
    assert "airside key change" in terminal.refusal("bootstrap", "secrets", tmp_path, "--nats", "n", "--redis", "r")
    assert terminal.json("key", "change", env=env)["path"] == str(file)
    assert file.read_text() != old
    assert opened(stopped, file.read_text()) == before

    # An operator who holds the key herself, as under Helm, changes it back.
    own = {"AIRSIDE_DATABASE_URL": stopped, "AIRSIDE_SECRET_KEY": file.read_text()}
    command = ("key", "change", "--new-key-file", "/dev/stdin")
    assert "--new-key-file" in terminal.refusal("key", "change", env=own)
    assert "16 characters" in terminal.refusal(*command, input="short", env=own)
    wrong = own | {"AIRSIDE_SECRET_KEY": "not-the-key-of-this-database"}
    assert "opens no stored secret" in terminal.refusal(*command, input=NEW_KEY, env=wrong)
    for _ in range(2):
        assert terminal.json(*command, input=old, env=own)["secrets"] == len(before)
    assert opened(stopped, old) == before
