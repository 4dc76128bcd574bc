import os
import pty
import subprocess
import sys
from pathlib import Path

import airside_daemon
from tests.support.jobs import Job
from tests.support.stack import git, wait_for

BY_HAND = """\
import os, sys
if sys.argv[1:2] == ["--by-hand"]:
    known = os.path.exists(os.path.expanduser(f"~/.local/state/airside-scripted/{sys.argv[2]}.json"))
    typed = input("ready> ")
    with open("by-hand.txt", "w") as file:
        print(typed, f"known={known} confined={not os.path.exists(os.environ['OUTSIDE'])}", file=file)
    open("go", "w").close()
    sys.exit()
"""


def test_a_member_takes_over_in_their_terminal_and_hands_back(workspace, start_daemon, make_repo, tmp_path):
    """The CLI is the scripted agent, with a terminal mode that notes what it is told and what it can see."""
    source = Path(airside_daemon.__file__).with_name("scripted.py").read_text()
    cli = tmp_path / "bin/hands-on"
    cli.parent.mkdir()
    cli.write_text(f"#!{os.path.realpath(sys.executable)}\n{BY_HAND}exec({source!r})")
    cli.chmod(0o755)
    runtimes = f'[hands-on]\nextends = "scripted"\nexecutable = "{cli}"\ntakeover_args = ["--by-hand", "{{resume_id}}"]'
    machine, repo = start_daemon(workspace.client), make_repo()
    machine.stop()
    (machine.home / "runtimes.toml").write_text(runtimes)
    machine.start().cli("repo", "add", repo)
    agent = {"runtime": "hands-on", "env": {"OUTSIDE": str(repo / "README.md")}}
    job = Job(machine.client, "think Ready", "wait go", "say Carried on", agent=agent, repos=[repo.name])
    job.thought("Ready")
    command = ["session", "takeover", job.session()["id"]]
    assert "in a terminal" in machine.refusal(*command)

    keyboard, screen = pty.openpty()
    with workspace.spawn(*command, stdin=screen, stdout=screen, stderr=subprocess.PIPE) as elsewhere:
        assert "has not run here" in elsewhere.stderr.read()
    assert job.task()["status"] == "running"

    with machine.spawn(*command, stdin=screen, stdout=screen) as takeover:
        os.close(screen)
        shown = b""
        while b"ready> " not in shown:
            shown += os.read(keyboard, 1000)
        assert (job.ended()["status"], bool(job.session()["taken_over_by"])) == ("cancelled", True)
        os.write(keyboard, b"hello\r")
        wait_for(lambda: takeover.poll() is not None)
    os.close(keyboard)
    assert takeover.returncode == 0
    assert git(repo, "show", f"{job.ended(2)['branch']}:by-hand.txt") == "hello known=True confined=True"
    assert job.replies() == ["Carried on"]
