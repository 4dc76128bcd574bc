"""The Python client's manual, run as written."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.members import signed_in_as

MANUAL = Path(__file__).parents[2] / "docs/python-client.md"


def test_the_examples_run(workspace, start_daemon):
    start_daemon(workspace.client)
    program = "\n".join(re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL))
    env = workspace.env | signed_in_as(workspace.client)
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True, timeout=150)
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    assert (lines[0], lines[-1]) == ("AIR-1 completed", "issue_not_found")
    assert lines[-2].endswith(" commented")
