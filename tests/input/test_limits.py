"""Each limit is met just under and far over, and the process that meets it stays small."""

import contextlib
import http.client
import io
import itertools
import select
import socket
import struct
import threading
import zipfile

import openpyxl
import psutil
import pytest

from airside_client import Problem
from airside_protocol.limits import KIB, MIB
from tests.input.test_skill_files import SKILL, zipped
from tests.support.stack import wait_for

JSON = {"Content-Type": "application/json"}
IN_TRANSIT = 48 * MIB
"""More than the buffers between a client and the server hold."""


@contextlib.contextmanager
def grows_at_most(pid, most):
    process, done = psutil.Process(pid), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not done.wait(0.005):
            sizes.append(process.memory_info().rss)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
    assert (max(sizes) - sizes[0]) // MIB <= most // MIB


@pytest.fixture
def small_server(stack):
    with grows_at_most(stack.pids()["server"], 64 * MIB):
        yield


def refusal(client, *request, **options):
    with pytest.raises(Problem) as refused:
        client.send(*request, **options)
    return refused.value.detail


def answer_to_endless(stack, head, piece, most):
    """Sends until the server answers, which it must do before `most` bytes and those in transit have gone."""
    with socket.create_connection(("127.0.0.1", stack.port), timeout=60) as connection:
        connection.sendall(head.encode())
        with contextlib.suppress(ConnectionError):
            for sent in itertools.count(0, len(piece)):
                if select.select([connection], [connection], [], 60)[0] or sent > most + IN_TRANSIT:
                    break
                connection.sendall(piece)
        (response := http.client.HTTPResponse(connection)).begin()
        return response.status, response.read().decode()


@pytest.mark.parametrize(
    ("path", "field", "largest", "named"),
    [
        ("issues", "title", "界" * 500, "500"),
        ("issues", "body", "x" * MIB, "1048576"),
        ("issues/AIR-1/comments", "body", "x" * MIB, "1048576"),
        ("labels", "name", "界" * 100, "100"),
    ],
    ids=["title", "description", "comment", "name"],
)
def test_text(workspace, small_server, path, field, largest, named):
    client, others = workspace.client, {"title": "A"} if path == "issues" else {}
    client.issues.create({"title": "First"})
    assert client.post(path, others | {field: largest})[field] == largest
    for text in (largest + "x", "x" * (4 * MIB - 100)):
        assert named in refusal(client, "POST", path, others | {field: text})
    assert len(client.all(path)) == 1 + (path == "issues")


def test_a_body_of_4_mib_is_read_with_or_without_its_length(workspace, small_server):
    body = b'{"title": "A"}'.ljust(4 * MIB)
    for whole, over in ((body, body + b" "), (iter([body]), iter([body, b" "]))):
        assert workspace.client.send("POST", "issues", whole, headers=JSON).status == 201
        assert "4 MiB" in refusal(workspace.client, "POST", "issues", over, headers=JSON)


@pytest.mark.parametrize("declared", [True, False], ids=["declared", "chunked"])
@pytest.mark.parametrize(
    ("path", "content_type", "mebibytes"),
    [
        ("issues", "application/json", 4),
        ("/mcp", "application/json", 4),
        ("/oauth/token", "application/x-www-form-urlencoded", 4),
        ("/hooks/any", "application/json", 4),
        ("skills", "application/zip", 20),
        ("imports", "text/csv", 100),
        ("attachments?name=a", "text/plain", 100),
    ],
)
def test_an_endless_body_is_refused_before_its_end(stack, small_server, path, content_type, mebibytes, declared):
    head = f"POST {stack.client.address(path).removeprefix(stack.url)} HTTP/1.1\r\nHost: 127.0.0.1:{stack.port}\r\n"
    head += f"Authorization: Bearer {stack.token}\r\nContent-Type: {content_type}\r\nAccept: */*\r\n"
    head += f"Content-Length: {10**12}\r\n\r\n" if declared else "Transfer-Encoding: chunked\r\n\r\n"
    piece = b"%x\r\n%b\r\n" % (64 * KIB, b" " * 64 * KIB)
    status, body = answer_to_endless(stack, head, piece, 0 if declared else mebibytes * MIB)
    assert (status, f"{mebibytes} MiB" in body) == (413, True), body


@pytest.mark.parametrize("head", ["GET /", "GET / HTTP/1.1\r\nHost: a\r\nCookie: "], ids=["address", "header"])
def test_a_requests_head(stack, small_server, head):
    assert stack.client.send("GET", "issues", headers={"X-Padding": "a" * 63 * KIB}).status == 200
    status, body = answer_to_endless(stack, head, b"a" * 16 * KIB, 0)
    assert (status, "64 KiB" in body) == (400, True), body


def test_the_largest_attachment_is_streamed_both_ways(workspace, small_server):
    client = workspace.client
    attachment = client.send("POST", "attachments", (bytes(MIB) for _ in range(100)), name="largest").json()
    content = client.send("GET", f"attachments/{attachment['id']}/content", stream=True)
    assert sum(map(len, content.stream(MIB))) == 100 * MIB
    client.delete(f"attachments/{attachment['id']}")


def test_a_page(workspace):
    client = workspace.client
    job = client.post("imports", b"Title\n" + b"Row\n" * 201)
    client.post(f"imports/{job['id']}/start")
    wait_for(lambda: client.get(f"imports/{job['id']}")["created"])
    page = client.get("issues", limit=200)
    assert (len(page["items"]), len(client.get("issues", cursor=page["next_cursor"])["items"])) == (200, 1)
    for limit in (201, 10**30):
        assert "200" in refusal(client, "GET", "issues", limit=limit)


def test_the_depth_of_sub_issues(workspace):
    client = workspace.client
    for root in (1, 12):
        for depth in range(11):
            client.issues.create({"title": "Step", "parent": f"AIR-{root + depth - 1}" if depth else None})
    assert "10" in refusal(client, "POST", "issues", {"title": "Too deep", "parent": "AIR-11"})
    assert "10" in refusal(client, "PATCH", "issues/AIR-12", {"parent": "AIR-11"})
    chain = "ID,Title,Parent\n" + "".join(f"{number},Step,{number - 1}\n" for number in range(20_000))
    assert "more than 10 deep" in refusal(client, "POST", "imports", chain.encode())


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b"[" * 63 + b"]" * 63, "Check title"),
        (b"[" * 64 + b"]" * 64, "64 deep"),
        (b"[" * MIB + b"]" * MIB, "64 deep"),
        (b"[" + b"{}," * MIB + b"1]", "20,000 values"),
        (b'"A"' + b"".join(b',"%x":1' % number for number in range(19_000)), "not permitted"),
        (b'"A"' + b"".join(b',"%x":1' % number for number in range(400_000)), "20,000 values"),
        (b'"\xff"', "not valid JSON"),
        (b'"\\u0000"', "NUL"),
    ],
    ids=["deepest", "deeper", "far deeper", "wide", "many fields", "far more fields", "broken", "nul"],
)
def test_the_shape_of_json(stack, value, cause):
    with grows_at_most(stack.pids()["server"], 160 * MIB):
        assert cause in refusal(stack.client, "POST", "issues", b'{"title": %b}' % value, headers=JSON)


def test_the_size_of_skills(workspace, stack):
    client, files = workspace.client, {"SKILL.md": SKILL} | {f"{number}.txt": "" for number in range(1998)}
    with grows_at_most(stack.pids()["server"], 128 * MIB):
        largest = client.post("skills", zipped(files | {"data": bytes(20 * MIB - len(SKILL))}))
        assert len(largest["items"][0]["files"]) == 2000
        for more in ({"data": bytes(20 * MIB)}, {f"{number}.md": "" for number in range(20_000)}):
            assert "2,000 files and 20 MiB" in refusal(client, "POST", "skills", zipped(files | more))


def test_a_workbook_that_expands_hugely(stack, small_server):
    book = openpyxl.Workbook()
    for cell, limit in (("CV900000", "2 GiB"), ("XFD1048576", "100 million cells")):
        book.active["A1"], book.active[cell] = "Title", "far away"
        book.save(data := io.BytesIO())
        assert limit in refusal(stack.client, "POST", "imports", data.getvalue())
    with zipfile.ZipFile(data, "a") as archive:
        archive.writestr("xl/sharedStrings2.xml", bytes(123_456), zipfile.ZIP_DEFLATED)
    declared = data.getvalue().replace(struct.pack("<I", 123_456), struct.pack("<I", 3000 * MIB))
    assert "1 GiB once unpacked" in refusal(stack.client, "POST", "imports", declared)


def test_a_body_file(workspace, tmp_path):
    (file := tmp_path / "body.md").write_bytes(("\ufeff界\r\n" + "x" * (MIB - 4)).encode())
    issue = workspace.json("issue", "create", "A", "--body-file", file, env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert issue["body"] == "界\n" + "x" * (MIB - 4)
    for content, cause in ((b"\r\n", "is empty"), ("text".encode("utf-16"), "UTF-8"), (b"a\0", "NUL")):
        file.write_bytes(content)
        assert cause in workspace.refusal("issue", "edit", issue["key"], "--body-file", file)
    assert "1 MiB" in workspace.refusal("issue", "edit", issue["key"], "--body-file", "/dev/zero")


@pytest.mark.parametrize("size", [64 * MIB - KIB, 768 * MIB], ids=["under", "far over"])
def test_a_line_from_a_cli(board, size):

    is_under = size < 64 * MIB
    step = f"flood 1 {size}" if is_under else f"shell (head -c {size} /dev/zero; echo) >/proc/$PPID/fd/1"
    with grows_at_most(board.daemon.process.pid, 6 * 64 * MIB):
        key = board.issue(step, r"raw \x00\xff", "say Done.", to=board.agent())
        [task] = board.settle(key)
    assert (task["status"], board.client.issues.comments(key)[-1]["body"]) == ("completed", "Done.")
    raw = "\n".join(row["text"] for row in board.client.each(f"tasks/{task['id']}/raw-output")).splitlines()
    assert "\ufffd\ufffd" in raw
    assert max(len(line.encode()) for line in raw) <= 64 * KIB
    assert max(raw, key=len).endswith("characters]")
    thoughts = [activity["body"] for activity in board.activities(task) if activity["body"].startswith("Line 1")]
    assert [len(thought.encode()) <= 64 * KIB for thought in thoughts] == [True] * is_under
