"""Shows what an agent in a container can read, of files and processes that the test itself has set up."""

from pathlib import Path

import psutil

from tests.support.jobs import Job


def environments(container):
    """Return the files that hold the variables of a container's first processes."""
    first = psutil.Process(container.process.pid)
    return [f"/proc/{process.pid}/environ" for process in (first, *first.children())]


def assert_unreadable(client, files, **agent):
    """Have an agent try each file. Landlock forbids one that is there, where bubblewrap would hide it."""
    assert all(Path(file).read_bytes() for file in files)
    steps = [f"shell cat {file} 2>&1 >/dev/null" for file in files]
    job = Job(client, *steps, "shell env | cut -d= -f1", "say Done.", agent=agent)
    assert job.ended()["status"] == "completed"
    *answers, variables = [activity["result"] for activity in job.activities("action") if activity["result"]]
    assert [answer.strip().rpartition(": ")[2] for answer in answers] == ["Permission denied"] * len(files)
    assert not [name for name in variables.split() if name.startswith(("AIRSIDE_DAEMON_", "GIT_CONFIG_", "FORGE_"))]
