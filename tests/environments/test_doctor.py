"""`airside doctor --repo` runs a repository's commands as an agent would meet them, and says what differs."""

import socket

import pytest

from tests.support.jobs import processes_with
from tests.support.stack import wait_for


@pytest.fixture
def daemon(workspace, start_daemon):
    return start_daemon(workspace.client)


def test_it_names_each_difference_and_its_remedies_work(daemon, make_repo, tools_path, tmp_path):
    repo = make_repo({".gitignore": ".env\n*.log\n", "app.py": "os.environ['SHOP_URL']"})
    for name in (".env", "old.log"):
        (repo / name).write_text("MODE=dev\n")
    (tmp_path / "lint").touch(0o755)
    (daemon.root / "user/.npmrc").write_text("//registry.example.com/:_authToken=a-private-token\n")
    daemon.cli("repo", "add", repo, "--setup", "touch made", "--check", "cat made .env", "--check", "lint --all")
    terminal = {"PATH": f"{tmp_path}:{tools_path}", "SHOP_URL": "x", "RUSTFLAGS": "-g", "UNRELATED": "x"}

    done = daemon.cli("doctor", "--repo", cwd=repo, env=terminal, check=False)
    text = " ".join(done.stdout.split())
    assert done.returncode == 1
    assert "ok setup `touch made` passed" in text
    assert "failed check `cat made .env` exited with 1: cat: .env: No such file" in text
    assert f"`lint` is {tmp_path}/lint in your terminal, and not found for an agent. Start the daemon from" in text
    assert "Your terminal has RUSTFLAGS, SHOP_URL, which" in text
    assert "has .env, which git ignores" in text and f"`airside repo edit {repo.name} --copy-ignored .env`" in text
    assert "The credentials in ~/.npmrc stay out" in text

    needs = ("--setup", 'test -n "$TOKEN" && touch made', "--setup-env", "TOKEN=a-private-token")
    daemon.cli("repo", "edit", repo.name, "--copy-ignored", ".env", "--check", "cat made .env", *needs)
    findings = daemon.json("doctor", "--repo", repo.name)
    assert [(finding["name"], finding["state"]) for finding in findings] == [
        ("repository", "ok"), ("setup", "ok"), ("check", "ok"), ("terminal", "ok"),
    ]  # fmt: skip


def test_it_names_a_service_on_this_machine_that_the_project_uses(daemon, make_repo):
    repo = make_repo({".gitignore": ".env\n"})
    with socket.create_server(("127.0.0.1", 0)) as database:
        address = f"localhost:{database.getsockname()[1]}"
        (repo / ".env").write_text(f"DATABASE_URL=postgres://{address}/shop\n")
        daemon.cli("repo", "add", repo, "--copy-ignored", ".env")
        assert f"AIRSIDE_DAEMON_SANDBOX_HOSTS={address}." in daemon.cli("doctor", "--repo").stdout


def test_an_unknown_repository_is_refused_and_stopping_it_ends_the_check(daemon, make_repo):
    assert "a repository called nowhere" in daemon.refusal("doctor", "--repo", "nowhere")
    daemon.cli("repo", "add", make_repo(), "--check", "sleep 86417")
    with daemon.spawn("doctor", "--repo") as doctor:
        wait_for(lambda: processes_with("sleep 86417"))
        doctor.kill()
    wait_for(lambda: not processes_with("sleep 86417") and not list(daemon.home.glob("environments/*/doctor-*")))
