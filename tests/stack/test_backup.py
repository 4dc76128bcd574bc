import itertools
import json
import os
import shutil
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import airside_store
from tests.support.jobs import Job, new_agent
from tests.support.stack import create_repo, wait_for

# Written as soon as a server runs, whatever its users do.
VOLATILE = {"outbox", "events", "event_log", "consumers", "uptime", "tokens", "idempotency_keys"}


def contents(stack):
    tables = {row[0] for row in stack.sql("select tablename from pg_tables where schemaname = 'public'")} - VOLATILE
    query = " union all ".join(f"select '{name}', to_jsonb(each_row)::text from \"{name}\" each_row" for name in tables)
    return sorted(map(tuple, stack.sql(query)))


def failures(stack):
    return [warning for warning in stack.json("status")["warnings"] if "backup" in warning]


def titles(stack):
    return {issue["title"] for issue in stack.json("issue", "list")}


def attach(stack, key, uploaded):
    content = os.urandom(20_000)
    attachment = stack.client.send("POST", "attachments", content, name="图.bin", issue=key).json()
    uploaded[attachment["id"]] = content
    return attachment["id"]


def files(stack):
    return {path.name: path.read_bytes() for path in stack.home.glob("files/*")}


def test_a_backup_under_load_restores_whole(new_stack, tmp_path):
    source, path = new_stack(args=["--no-daemon"]), tmp_path / "team.zip"
    source.cli("agent", "create", "helper", "--runtime", "scripted", "--env", "API_KEY=very-private-value")
    acknowledged, uploaded, done = [], {}, threading.Event()

    def write(writer):
        for number in itertools.takewhile(lambda _: not done.is_set(), range(2000)):
            issue = source.client.post("issues", {"title": f"Écrit {writer}-{number}"})
            source.client.post(f"issues/{issue['key']}/comments", {"body": "Noted"})
            kept, passing = attach(source, issue["key"], uploaded), attach(source, issue["key"], uploaded)
            source.client.delete(f"attachments/{passing}")
            acknowledged.append((issue["title"], kept))

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, writer) for writer in range(2)]
        try:
            wait_for(lambda: len(acknowledged) > 10)
            before = dict(acknowledged)
            assert "encryption key" in source.cli("backup", path).stdout
        finally:
            done.set()
        assert [writer.result() for writer in writers] == [None, None]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "--overwrite" in source.refusal("backup", path)
    assert "airside down" in source.refusal("restore", path)

    copy = new_stack(args=["--no-daemon"], start=False)
    copy.cli("restore", path)
    copy.up()
    restored = titles(copy)
    assert before.keys() <= restored <= dict(acknowledged).keys()
    attached = {str(row["id"]) for row in copy.sql("select id from attachments")}
    assert attached >= set(before.values())
    assert files(copy) == {name: uploaded[name] for name in attached}
    assert copy.json("issue", "create", "Next")["key"] == f"AIR-{len(restored) + 1}"
    assert copy.server_env["AIRSIDE_SECRET_KEY"] == source.server_env["AIRSIDE_SECRET_KEY"]
    assert copy.json("agent", "edit", "helper", "--env", "OTHER=1")["env"] == ["API_KEY", "OTHER"]

    # At rest, every row comes back; and what was there is set aside only when asked.
    source.client.delete(f"attachments/{acknowledged[0][1]}")  # which also sweeps what the backup held back
    wait_for(lambda: not source.sql("select from stray_files"))
    rows = contents(source)
    source.down()
    source.cli("backup", path, "--overwrite")
    copy.down()
    assert "--overwrite" in copy.refusal("restore", path)
    replaced = Path(copy.json("restore", path, "--overwrite")["replaced"])
    assert (replaced / "postgres/PG_VERSION").exists()
    assert (contents(copy.up()), files(copy)) == (rows, files(source))


@pytest.fixture(scope="module")
def keyless(stack, tmp_path_factory):
    path = tmp_path_factory.mktemp("backup") / "keyless.zip"
    stack.cli("backup", path, "--without-key")
    return path


def test_a_backup_without_its_key_asks_for_it(stack, keyless, terminal):
    key = stack.server_env["AIRSIDE_SECRET_KEY"]
    assert key.encode() not in keyless.read_bytes()
    assert "AIRSIDE_SECRET_KEY" in terminal.refusal("restore", keyless)
    assert "AIRSIDE_SECRET_KEY" in terminal.refusal("restore", keyless, env={"AIRSIDE_SECRET_KEY": "another"})
    assert terminal.json("restore", keyless, env={"AIRSIDE_SECRET_KEY": key})["has_key"]


def test_after_a_restore_without_the_key_only_what_has_secrets_needs_attention(new_stack, tmp_path):
    stack, path = new_stack(), tmp_path / "keyless.zip"
    plain, secretive = new_agent(stack.client), new_agent(stack.client, env={"API_KEY": "very-private-value"})
    stack.cli("repo", "add", create_repo(tmp_path / "shop"), "--setup-env", "NPM_TOKEN=very-private-value")
    stack.cli("repo", "add", create_repo(tmp_path / "notes"))
    stack.cli("backup", path, "--without-key")
    stack.down()
    (stack.home / "stack/secrets.json").unlink()
    stack.cli("restore", path, "--new-key", "--overwrite")
    client = stack.up().client

    assert Job(client, "say Done.", to=plain, repos=["notes"]).ended()["status"] == "completed"
    assert "AIRSIDE_SECRET_KEY" in Job(client, "say Done.", to=secretive, repos=["notes"]).ended()["failure"]["message"]
    stack.cli("agent", "edit", secretive, "--env", "API_KEY=entered-once-again")
    assert Job(client, "say Done.", to=secretive, repos=["notes"]).ended()["status"] == "completed"

    assert "AIRSIDE_SECRET_KEY" in Job(client, "say Done.", to=plain, repos=["shop"]).ended()["failure"]["message"]
    stack.cli("repo", "edit", "shop", "--setup-env", "NPM_TOKEN=entered-once-again")
    assert Job(client, "say Done.", to=plain, repos=["shop"]).ended()["status"] == "completed"


def test_a_damaged_backup_changes_nothing(keyless, terminal, tmp_path):
    whole, path = keyless.read_bytes(), tmp_path / "damaged.zip"
    middle = zipfile.ZipFile(keyless).getinfo("database.dump").header_offset + 5000
    for damaged in (b"", whole[:middle], whole[:middle] + b"\xff" * 9 + whole[middle + 9 :]):
        path.write_bytes(damaged)
        refusal = terminal.refusal("restore", path, "--new-key")
        assert "not a whole Airside backup" in refusal
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("airside-backup.json", json.dumps({"format": 2}))
    assert "newer release" in terminal.refusal("restore", path)
    assert "No such file" in terminal.refusal("restore", tmp_path / "absent.zip")
    assert not {"postgres", "restoring"} & {entry.name for entry in terminal.home.iterdir()}


def test_an_upgrade_is_backed_up_survives_a_kill_and_can_be_undone(new_stack, terminal, tmp_path):
    stack = new_stack()
    assert Job(stack.client, "usage 1200 340 0.05", "say Done.", title="Old").ended()["status"] == "completed"
    spent = wait_for(lambda: (usage := stack.json("usage")) and "1200" in json.dumps(usage) and usage)
    stack.down()
    assert not list(stack.home.glob("backups/*"))

    # Two releases on: the second migration needs the rows that the first converts. It hangs until it is killed.
    store = shutil.copytree(Path(airside_store.__file__).parent, tmp_path / "release/airside_store")
    newer = {"PYTHONPATH": str(store.parent)}
    last = max(path.stem for path in store.glob("migrations/*.sql"))

    def add_migration(name, after, sql):
        text = f"-- {name}\n-- depends: {after}\n\n-- migrate: apply\n{sql}\n\n-- migrate: rollback\n"
        (store / f"migrations/{name}.sql").write_text(text)

    add_migration("9998_a", last, "alter table issues add shout text;\nupdate issues set shout = upper(title);")
    tighten = "alter table issues add constraint shouts check (shout is not null);"
    add_migration("9999_b", "9998_a", f"{tighten}\nselect pg_sleep(170);")
    earlier = stack.pids().get("server")
    with stack.spawn("up", "--no-daemon", "--port", stack.port, env=newer):
        wait_for(lambda: stack.pids().get("server", earlier) != earlier)
        wait_for(lambda: stack.sql("select 1 from pg_stat_activity where wait_event = 'PgSleep'"))
        stack.kill("supervisor", "server", "postgres")
    add_migration("9999_b", "9998_a", tighten)
    stack.up(env=newer)
    assert [row["shout"] for row in stack.sql("select shout from issues")] == ["OLD"]
    assert stack.json("usage") == spent

    stack.cli("backup", tmp_path / "newer.zip")
    stack.down()
    assert "newer release" in stack.refusal("up", "--detach", "--port", stack.port)
    assert "newer release" in terminal.refusal("restore", tmp_path / "newer.zip")
    assert not (terminal.home / "postgres").exists()
    stack.cli("restore", min(stack.home.glob("backups/airside-before-upgrade-*.zip")), "--overwrite")
    assert titles(stack.up()) == {"Old"}


def test_scheduled_backups_are_taken_pruned_and_warned_of(new_stack, tmp_path):
    folder = tmp_path / "backups"
    folder.write_text("in the way")
    settings = {"AIRSIDE_BACKUP_FOLDER": folder, "AIRSIDE_BACKUP_EVERY_HOURS": 0.0002, "AIRSIDE_BACKUP_KEEP_DAYS": 0}
    stack = new_stack(settings, ["--no-daemon"])
    assert "AIRSIDE_BACKUP_FOLDER" in wait_for(lambda: failures(stack))[0]
    assert failures(stack)[0] in stack.cli("doctor", check=False).stdout
    [notice] = wait_for(lambda: stack.client.all("inbox"))
    assert (notice["title"], str(folder) in notice["body"]) == ("The scheduled backup failed", True)

    folder.unlink()
    first = wait_for(lambda: list(folder.glob("*.zip")))[0]
    (folder / "mine.zip").touch()
    wait_for(lambda: not first.exists())
    wait_for(lambda: not failures(stack))
    assert len(stack.client.all("inbox")) == 1
    stack.down()
    kept, mine = sorted(folder.iterdir())
    assert (zipfile.ZipFile(kept).testzip(), mine.name) == (None, "mine.zip")
