"""Attachments, in a folder and on a real S3 server."""

import asyncio
import json
import os
import subprocess

import pytest
import urllib3
from obstore.store import S3Store

from airside_chassis import conda
from airside_cli.stack.ports import free_port
from tests.support.stack import wait_for

MIB = 1024 * 1024
KEYS = {"access_key_id": "test-key", "secret_access_key": "test-secret"}


def attach(client, key, name, body, **options):
    return client.send("POST", "attachments", body, name=name, issue=key, **options).json()


def download(client, attachment):
    return client.send("GET", attachment["url"].removeprefix("/api/v1"))


@pytest.fixture
def s3(tmp_path):
    """SeaweedFS on loopback, which makes a bucket when an admin first writes to it."""
    weed = asyncio.run(conda.install("seaweedfs", ["seaweedfs 4.*"])) / "bin/weed"
    credentials = [{"accessKey": KEYS["access_key_id"], "secretKey": KEYS["secret_access_key"]}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    command = [weed, "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.config=s3.json"]
    command += ["-master.telemetry=false", "-master.peers=none", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64"]
    command += ["-volume.minFreeSpace=0", *(f"-{name}={port}" for name, port in ports.items())]
    config = {"bucket": "airside", "endpoint": f"http://127.0.0.1:{ports['s3.port']}", **KEYS}
    with (tmp_path / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=tmp_path, env={"HOME": str(tmp_path)}, stdout=log, stderr=log)

    def answers():
        assert server.poll() is None, (tmp_path / "log").read_text()
        try:
            return urllib3.request("GET", config["endpoint"], retries=False).status == 403
        except urllib3.exceptions.HTTPError:
            return False

    try:
        wait_for(answers, timeout=120)
        yield config, server
    finally:
        server.kill()
        server.wait()


def test_attachments_live_in_s3_when_a_bucket_is_set_and_are_backed_up(s3, new_stack, refused, tmp_path):
    config, server = s3
    settings = {f"AIRSIDE_S3_{name.upper()}": value for name, value in config.items()}
    stack = new_stack(args=["--no-daemon"], start=False).up(env=settings)
    client, bucket = stack.client, S3Store(config=config, client_options={"allow_http": True})
    key, content = client.issues.create({"title": "Logs"})["key"], os.urandom(11 * MIB)
    large, empty = attach(client, key, "core.bin", content), attach(client, key, "empty", b"")
    assert (download(client, large).data, download(client, empty).data) == (content, b"")
    assert {item["path"] for item in bucket.list().collect()} == {large["id"], empty["id"]}
    assert not list(stack.home.glob("files/*"))
    stack.cli("backup", tmp_path / "team.zip")  # from a shell that lacks the settings
    client.delete(f"attachments/{large['id']}")
    wait_for(lambda: len(bucket.list().collect()) == 1)
    stack.down()
    assert "lacks 1 of the attachments" in stack.refusal("backup", tmp_path / "without.zip")

    copy = new_stack(settings | {"AIRSIDE_S3_BUCKET": "another"}, ["--no-daemon"], start=False)
    copy.cli("restore", tmp_path / "team.zip")
    client = copy.up().client
    assert (download(client, large).data, download(client, empty).data) == (content, b"")
    assert not list(copy.home.glob("files/*"))

    server.kill()
    assert refused(download, client, empty).code == "storage_failed"
    assert "storage failed" in copy.refusal("backup", tmp_path / "failed.zip")
    assert not list(tmp_path.glob("*failed.zip*"))


@pytest.mark.parametrize(
    ("name", "served_as", "disposition"),
    [
        ("page.html", "application/octet-stream", "attachment; filename*=UTF-8''page.html"),
        ("logo.svg", "application/octet-stream", "attachment; filename*=UTF-8''logo.svg"),
        ('../图 "1".PNG', "image/png", "inline; filename*=UTF-8''..%2F%E5%9B%BE%20%221%22.PNG"),
    ],
)
def test_nothing_uploaded_runs_as_a_page(client, create, name, served_as, disposition):
    attachment = attach(client, create(), name, b"<script>alert(1)</script>", headers={"Content-Type": "text/html"})
    headers = download(client, attachment).headers
    assert (headers["content-type"], headers["content-disposition"]) == (served_as, disposition)
    assert headers["x-content-type-options"] == "nosniff" and "sandbox" in headers["content-security-policy"]


def test_the_limit_holds_whether_or_not_the_length_is_declared(stack, client, create, refused):
    key = create()
    largest = attach(client, key, "largest", (bytes(MIB) for _ in range(100)))
    assert largest["size"] == 100 * MIB
    client.delete(f"attachments/{largest['id']}")
    assert "100 MiB" in refused(attach, client, key, "over", (bytes(MIB) for _ in range(101))).detail
    assert (
        refused(
            attach, client, key, "far over", b"", headers={"Content-Length": str(10**12), "Connection": "close"}
        ).status
        == 413
    )
    assert "one line" in refused(attach, client, key, "a\nb", b"x").detail
    assert client.all(f"issues/{key}/attachments") == []
    wait_for(lambda: not [file for file in (stack.home / "files").iterdir() if file.stat().st_size > 50 * MIB])


def test_an_upload_joins_the_issue_that_links_to_it_and_goes_with_it(stack, client, create, refused):
    picture = attach(client, None, "shot.png", b"picture")
    key = create(body=f"![shot]({picture['url']})")
    assert client.all(f"issues/{key}/attachments") == [picture | {"issue": key}]
    assert client.all(f"issues/{key}/timeline")[-1]["data"] == {"name": "shot.png"}
    assert refused(stack.new_workspace().client.get, f"attachments/{picture['id']}").status == 404
    client.issues.delete(key)
    wait_for(lambda: not (stack.home / "files" / picture["id"]).exists())
