"""Files on their way into a sandbox, and out of it."""

import io
import json
import os
import random

import pytest
from PIL import Image

from airside_client import Problem
from airside_daemon.attempts import pictures
from airside_protocol.limits import ATTACHMENT_BYTES, MIB
from tests.support.board import script
from tests.support.jobs import Job, new_agent
from tests.support.stack import wait_for


@pytest.fixture(scope="module")
def machine(stack, start_module_daemon):
    return start_module_daemon(stack.new_workspace().client)


@pytest.fixture(scope="module")
def client(machine):
    return machine.client


def upload(client, name, content, issue=None):
    return client.send("POST", "attachments", content, name=name, issue=issue).json()


def attach(**arguments):
    return f"tool attach_file {json.dumps(arguments)}"


def results(job):
    return [row["result"] for row in job.activities("action") if row["result"] is not None]


def attached(job):
    files = job.client.all(f"issues/{job.key}/attachments")
    return {file["name"]: job.client.send("GET", f"attachments/{file['id']}/content").data for file in files}


READ_ALL = "shell cat $(echo '{prompt}' | grep -o '/[^ ]*/attachments/[^ )]*' | sort -u) | sort"
READER = {"AIRSIDE_SCRIPT": f"{READ_ALL}\nsay {{result}}"}


def test_an_issue_created_with_files_has_them_before_its_agent_starts(machine, client, tmp_path):
    files = [tmp_path / "crash log (1).txt", tmp_path / "other" / "crash log (1).txt", tmp_path / "--.."]
    for number, file in enumerate(files):
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"file {number}\n")
    agent = new_agent(client, env=READER)
    options = [word for file in files for word in ("--attach", file)]
    key = json.loads(machine.cli("issue", "create", "Read", "--to", agent, *options, "--json").stdout)["key"]
    [reply] = wait_for(lambda: client.all(f"issues/{key}/comments"))
    assert reply["body"] == "file 0\nfile 1\nfile 2"

    files[0].write_text("file 3\n")
    machine.cli("issue", "comment", key, "--attach", files[0])
    wait_for(lambda: client.all(f"issues/{key}/comments")[-1]["body"] == "file 3")


def test_no_issue_is_created_without_all_its_files(machine, client, tmp_path):
    before = client.all("issues")
    (here := tmp_path / "here.txt").write_text("here")
    refused = machine.cli("issue", "create", "Read", "--attach", here, "--attach", tmp_path / "gone.txt", check=False)
    assert refused.returncode and "gone.txt" in refused.stderr
    assert client.all("issues") == before
    taken = upload(client, "taken.txt", b"x", client.post("issues", {"title": "First"})["key"])
    with pytest.raises(Problem, match="was not uploaded for this issue"):
        client.post("issues", {"title": "Second", "attachments": [taken["id"]]})
    assert len(client.all("issues")) == len(before) + 1


def test_read_issue_brings_a_file_that_came_without_a_comment_and_the_agent_cannot_change_it(client):
    job = Job(client, "wait go", "tool read_issue", "wait again")
    job.worktree()
    file = upload(client, "late.txt", b"late", job.key)
    job.release()
    [listed] = json.loads(wait_for(lambda: results(job))[0])["attachments"]
    assert (listed["name"], listed["url"]) == ("late.txt", file["url"])
    job.release("again")
    job.ended()
    job.comment(script(f"shell echo changed > {listed['path']}; cat {listed['path']}"))
    job.ended(2)
    assert results(job)[-1].endswith("Read-only file system\nlate")

    client.delete(f"attachments/{file['id']}")
    job.comment(script(f"shell cat {listed['path']}"))
    job.ended(3)
    assert "No such file" in results(job)[-1]


def test_a_link_in_an_answer_leads_to_the_file_even_if_it_is_another_issues(client):
    file = upload(client, "sizes.csv", b"S,M,L", client.post("issues", {"title": "Sizes"})["key"])
    job = Job(client, "ask Which sizes?", "shell cat {answer}", "say {result}", "wait-steer")
    job.question()
    job.answer(client.url + file["url"])
    job.ended()
    assert job.replies() == ["S,M,L"]


def test_a_sub_issue_has_its_parents_files(client):
    parent = client.post("issues", {"title": "Redesign"})["key"]
    upload(client, "brief.txt", b"Rounder corners", parent)
    agent = new_agent(client, env=READER)
    key = client.post("issues", {"title": "Round them", "parent": parent, "to": agent})["key"]
    assert wait_for(lambda: client.all(f"issues/{key}/comments"))[0]["body"] == "Rounder corners"


def test_a_file_that_the_server_has_lost_is_named_and_fails_nothing(stack, client):
    file = upload(client, "lost.txt", b"x")
    (stack.home / "files" / file["id"]).unlink()
    job = Job(client, "say {prompt}", attachments=[file["id"]])
    try:
        assert job.ended()["outcome"] == "completed"
    finally:
        (stack.home / "files" / file["id"]).write_bytes(b"x")  # other tests back this stack up
    assert "lost.txt (1 bytes, from" in job.replies()[0]
    assert "is not here: the server answered 404" in job.replies()[0]


def test_an_agent_attaches_its_own_files_of_any_kind_and_size(client):
    job = Job(
        client,
        "wait go",
        "shell echo home > ~/h.txt; : > empty; ln -s 'big one.bin' link",
        attach(path="link", name="big.bin"),
        attach(path="~/h.txt"),
        attach(path="empty"),
        attach(name="inline.bin", content="AP8=", is_base64=True),
    )
    (job.worktree() / "big one.bin").write_bytes(big := os.urandom(12 * MIB + 1))
    job.release()
    job.ended()
    assert attached(job) == {"big.bin": big, "h.txt": b"home\n", "empty": b"", "inline.bin": b"\0\xff"}


def test_an_agent_attaches_nothing_that_it_cannot_read_itself(client, tmp_path):
    (outside := tmp_path / "diary.txt").write_text("outside the sandbox")
    refusals = {
        str(outside): "does not exist",
        "link": "does not exist",
        "folder/diary.txt": "does not exist",
        "$(touch ran)": "does not exist",
        "locked": "cannot be read",
        "pipe": "not a plain file",
        ".": "not a plain file",
        "huge": "at most 100 MiB",
        "fine\nlink": "one line",
    }
    setup = f"ln -s {outside} link; ln -s {tmp_path} folder; mkfifo pipe; truncate -s {ATTACHMENT_BYTES + 1} huge"
    steps = [attach(path=path, name="x") for path in refusals]
    job = Job(client, f"shell {setup}; echo ok | tee locked > fine; chmod 0 locked", *steps, attach(path="fine"))
    job.ended()
    for result, words in zip(results(job)[1:-1], refusals.values(), strict=True):
        assert words in result
    assert attached(job) == {"fine": b"ok\n"}
    assert not (job.worktree() / "ran").exists()


def image_file(path, size, format, *, noisy=False, **options):
    image = Image.new("RGB", size, "teal")
    if noisy:
        image.frombytes(random.Random(0).randbytes(3 * size[0] * size[1]))
    image.save(path, format, **options)
    return path


@pytest.mark.parametrize(
    ("size", "format", "options", "sent"),
    [
        ((9000, 90), "PNG", {}, ((2000, 20), "PNG")),
        ((1200, 1200), "PNG", {"noisy": True}, ((1200, 1200), "JPEG")),
        ((40, 40), "WEBP", {}, ((40, 40), "PNG")),
        ((40, 40), "GIF", {"append_images": [Image.new("RGB", (40, 40))], "save_all": True}, ((40, 40), "PNG")),
    ],
)
def test_an_image_that_some_provider_would_refuse_is_sent_as_a_copy(tmp_path, size, format, options, sent):
    image = pictures.for_model(image_file(tmp_path / "shot.jpg", size, format, **options))
    copy = Image.open(io.BytesIO(image.path.read_bytes()))
    assert ((copy.size, copy.format), image.media_type) == (sent, Image.MIME[sent[1]])
    assert len(image.encoded()) <= 5_000_000


def test_a_conversation_is_shown_twenty_images_at_most_and_told_of_all(client, tmp_path):
    content = image_file(tmp_path / "dot.png", (20, 20), "PNG").read_bytes()
    job = Job(client, "say Seen", attachments=[upload(client, f"{n}.png", content)["id"] for n in range(21)])
    job.ended()
    given = job.attempts()[0]["given"]
    assert (given.count("/attachments/"), given.count(" here)")) == (21, 20)
    job.comment(f"{upload(client, 'more.png', content, job.key)['url']}\n{script('say Seen')}")
    job.ended(2)
    assert job.attempts()[0]["given"].endswith("/more.png")
