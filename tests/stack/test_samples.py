"""Each release stores a sample of its data with tests/support/release_sample.py. None is ever edited or removed."""

import importlib.metadata
import json
import shutil

import pytest

from tests.support.board import script
from tests.support.release_sample import LAST_WORDS, MACHINE_TOKEN, SAMPLES, SETTINGS, settled
from tests.support.stack import wait_for

RELEASES = sorted({importlib.metadata.version("airside"), *(path.name for path in SAMPLES.glob("*"))})


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: without_new_fields(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_fields, now, then))
    return now


@pytest.mark.parametrize("release", RELEASES)
def test_the_data_of_a_release_opens_and_its_work_goes_on(release, new_stack, make_repo):
    stack = new_stack(SETTINGS, start=False)
    stack.cli("restore", SAMPLES / release / "server.zip")
    shutil.copytree(SAMPLES / release / "home", stack.home, dirs_exist_ok=True)
    [machine] = stack.home.glob("daemon/machines/*")
    secrets, enrolled = stack.home / "stack/secrets.json", {"machine_id": machine.name, "machine_token": MACHINE_TOKEN}
    secrets.write_text(json.dumps(json.loads(secrets.read_text()) | enrolled))
    client = stack.up().client

    stored = json.loads((SAMPLES / release / "resources.json").read_bytes())
    assert without_new_fields(settled(client), stored) == stored

    assert LAST_WORDS in wait_for(lambda: client.issues.comments("AIR-2"))[0]["body"]
    assert [(task["status"], task["attempt"]) for task in client.tasks.all(issue="AIR-2")] == [("completed", 1)]

    work = script("shell test \"$GREETING\" = 'a stored secret' && echo decrypted", "say Done.")
    assert "    decrypted" in stack.cli("run", work, "--to", "scripted", cwd=make_repo()).stdout
