"""A whole daemon where user namespaces are refused."""

import subprocess

from tests.support import refused_namespaces
from tests.support.jobs import Job
from tests.support.stack import AIRSIDE, wait_for


def test_an_agent_finds_no_token_and_no_git_credential(client, terminal):
    token = client.post("machines", {"name": "restricted"})["token"]
    (terminal.root / "user/.git-credentials").write_text("https://me:forge-password@example.com")
    command = [*refused_namespaces.prefix("--die-with-parent"), *AIRSIDE, "daemon", "run", "--url", client.url]
    with subprocess.Popen([*command, "--token", token], env=terminal.env, stderr=subprocess.DEVNULL) as daemon:
        try:
            wait_for(lambda: client.get("machines/restricted")["online"])
            assert token in (terminal.home / "daemon/settings.json").read_text()
            # The daemon is the parent of the agent, which is the parent of this shell. `rev` gets past the masking.
            daemons = "/proc/$(cut -d' ' -f4 /proc/$PPID/stat)"
            files = f"{daemons}/cmdline {daemons}/environ {terminal.home}/daemon/settings.json"
            job = Job(
                client,
                f"shell cat {files} {terminal.root}/user/.git-credentials 2>&1 | tr '\\0' ' ' | rev",
                "say {result}",
            )
            assert job.ended()["status"] == "completed"
        finally:
            daemon.kill()
    seen = job.replies()[0][::-1]
    assert f"--token {'*' * len(token)}" in seen
    assert seen.count("Permission denied") == 3
