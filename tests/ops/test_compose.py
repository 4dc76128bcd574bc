"""The Compose file's own commands and variables, run as processes."""

import json
import shutil
import zipfile
from graphlib import TopologicalSorter

import pytest

from airside_cli.stack import servers
from tests.ops.confinement import assert_unreadable, environments
from tests.ops.containers import fetch
from tests.ops.tools import ROOT, run, tool
from tests.support import refused_namespaces
from tests.support.jobs import Job
from tests.support.stack import wait_for

pytestmark = pytest.mark.xdist_group("compose")


def configuration(folder, *options):
    """From a copy, so that a developer's own `.env` files stay out of it."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    return json.loads(run(tool("docker-compose"), *options, "config", "--format=json", cwd=folder, env={}).stdout)


def start(host, name, service, address, prefix=()):
    mounts = {"/data": host.folder(f"{address}/data")}
    mounts |= {volume["target"]: host.folder(volume["source"]) for volume in service["volumes"]}
    if "/data/files" in mounts and not (inner := mounts["/data"] / "files").exists():
        inner.symlink_to(mounts["/data/files"])
    command = [*prefix, *(word.replace("$$", "$") for word in service["command"])]
    return host.start(name, address, command, service.get("environment", {}), mounts)


@pytest.fixture(scope="module")
def services(host):
    return configuration(host.root)["services"]


@pytest.fixture(scope="module")
def running(host, services):
    running = {}
    for name in TopologicalSorter({name: each.get("depends_on", {}) for name, each in services.items()}).static_order():
        for needed, how in services[name].get("depends_on", {}).items():
            if how["condition"] == "service_completed_successfully":
                running[needed].completed()
            elif how["condition"] == "service_healthy":
                running[needed].ready()
        running[name] = start(host, name, services[name], host.address_of(name.removesuffix("-config")))
    for name in ("api", "scheduler", "notifier", "connectors", "backups"):
        running[name].ready()
    return running


def test_scaled_daemons_each_finish_a_task(host, services, running):
    start(host, "daemon", services["daemon"], host.new_address())
    client = host.owner(running["api"], running["api"].address)
    wait_for(
        lambda: sum(bool(machine["online"] and machine["runtimes"]) for machine in client.machines.all()) == 2,
        timeout=120,
    )

    jobs = [Job(client, "wait go", "say Done.") for _ in range(2)]
    assert len({job.worktree().relative_to(host.folder("")).parts[0] for job in jobs}) == 2
    for job in jobs:
        job.release()
    assert [job.ended()["status"] for job in jobs] == ["completed"] * 2


def test_where_namespaces_are_refused_an_agent_reads_neither_token(host, services, running):
    variables = {"AIRSIDE_DAEMON_LABELS": "confined", "FORGE_TOKEN": "from daemon.env"}
    service = services["daemon"] | {"environment": services["daemon"]["environment"] | variables}
    daemon = start(host, "daemon", service, host.new_address(), refused_namespaces.prefix())
    client = host.owner(running["api"], running["api"].address)
    wait_for(
        lambda: any(m["labels"] and m["sandbox"] == "Landlock" and m["runtimes"] for m in client.machines.all()),
        timeout=120,
    )
    files = [daemon.translate("/enrolment/token"), daemon.translate("/data/daemon/settings.json")]
    assert_unreadable(client, [*files, *environments(daemon)], labels=["confined"])
    daemon.kill()


def test_backups_are_taken_and_restored_into_an_empty_database(host, services, running):
    client, backups = host.owner(running["api"], running["api"].address), running["backups"]
    attachment = client.send("POST", "attachments", b"Kept", name="kept.txt").json()
    backups.kill()
    backups.env["AIRSIDE_BACKUP_EVERY_HOURS"] = "0.0001"
    backups.start().until(lambda: list(host.folder("backups").glob("backups/*.zip")))
    backups.kill()
    path = max(host.folder("backups").glob("backups/*.zip"))
    assert json.loads(zipfile.ZipFile(path).read("airside-backup.json"))["secrets"] == {}

    url, file = backups.env["AIRSIDE_DATABASE_URL"], host.folder("files") / attachment["id"]
    psql = str(servers.programs("postgres") / "psql")
    backups.execute(psql, url, "--command=create database fresh")
    backups.env["AIRSIDE_DATABASE_URL"] = fresh = url.replace("/airside?", "/fresh?")
    file.unlink()
    assert json.loads(backups.execute("airside", "restore", path, "--json"))["has_key"]
    assert file.read_bytes() == b"Kept"
    assert "kept.txt" in backups.execute(psql, fresh, "--command=select name from attachments")
    key = (host.folder("secrets") / "airside_secret_key").read_text()
    assert key not in (host.folder("backups") / "stack/secrets.json").read_text()


def test_a_second_start_keeps_the_secrets(host, services, running):
    def contents():
        return {path: path.read_text() for name in ("secrets", "enrolment") for path in host.folder(name).iterdir()}

    before = contents()
    for name in ("secrets", "enrolment"):
        start(host, name, services[name], host.new_address()).completed()
    assert contents() == before
    assert len({text for path, text in before.items() if path.name.endswith(("_password", "_key"))}) == 4


def test_daemons_get_none_of_the_servers_secrets_or_networks(services):
    daemon = services["daemon"]
    assert [volume["source"] for volume in daemon["volumes"]] == ["enrolment"]
    assert {name for name, each in services.items() if daemon["networks"].keys() & each["networks"]} == {
        "api",
        "daemon",
    }


def test_metrics_are_not_on_the_public_port(running):
    address = running["api"].address
    assert "airside_ready" in fetch(f"http://{address}:9464/metrics").text
    assert "airside_ready" not in fetch(f"http://{address}:7420/metrics").text


def test_without_an_endpoint_no_service_loads_an_exporter(running):
    assert not any(running[name].has_exporter() for name in ("api", "scheduler", "notifier", "daemon"))


def test_the_observability_profile_mounts_files_that_exist(tmp_path):
    services = configuration(tmp_path, "--profile", "observability")["services"]
    mounted = [v["source"] for each in services.values() for v in each.get("volumes", []) if v["type"] == "bind"]
    assert len(mounted) == 5
    assert all((ROOT / source.removeprefix(f"{tmp_path}/")).exists() for source in mounted)
