import asyncio
import os

import pytest

from airside_chassis import conda
from airside_chassis.home import cache
from airside_daemon.sandbox import bubblewrap
from tests.worktrees.sessions import make_repo


def put_on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """Installed while HOME is still the real one, so that the download is kept."""
    folder = tmp_path_factory.mktemp("programs")
    (folder / "bwrap").symlink_to(asyncio.run(bubblewrap.locate()))
    (folder / "git-lfs").symlink_to(asyncio.run(conda.install("git-lfs", ["git-lfs 3.*"])) / "bin/git-lfs")
    asyncio.run(conda.install("passt", ["passt"]))
    (folder / "cache").mkdir()
    (folder / "cache/airside").symlink_to(cache())
    return folder


@pytest.fixture
def user_home(tmp_path, monkeypatch, programs):
    home = tmp_path / "home"
    home.mkdir()
    put_on_path(monkeypatch, programs)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("AIRSIDE_HOME", str(home / ".local/share/airside"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(programs / "cache"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return home


@pytest.fixture
def checkout(user_home):
    return make_repo(user_home / "项目 one")
