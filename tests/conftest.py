"""Fixtures that give tests a real Airside: the embedded stack, or with `--containers` its servers in Docker."""

import contextlib
import shutil

import pytest

from tests.support.stack import Daemon, Stack, Terminal, container_servers, create_repo, plain_path, running, watched


def pytest_addoption(parser):
    parser.addoption("--containers", action="store_true", help="run the shared stack's servers with testcontainers")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a module's stack or daemon go to one worker, so that it starts once."""
    for item in items:
        shares = {"new_module_stack", "start_module_daemon"} & set(item.fixturenames)
        if shares and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        report.sections += [("Airside's logs", logs) for each in running if (logs := each.logs())]
    return report


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def tools_path(tmp_path_factory):
    """The PATH of everything that tests start."""
    return plain_path(tmp_path_factory.mktemp("tools") / "bin")


def _stacks(tmp_path_factory, tools_path):
    """`new_stack(env={…}, args=["--no-daemon"], start=True)`, for tests that set clocks or kill things."""
    with contextlib.ExitStack() as cleanup:

        def new_stack(env=None, args=(), start=True):
            stack = Stack(tmp_path_factory.mktemp("stack"), tools_path, env, args)
            cleanup.callback(shutil.rmtree, stack.home / "postgres", ignore_errors=True)
            cleanup.enter_context(watched(stack, stack.down))
            return stack.up() if start else stack

        yield new_stack


def _daemons(tmp_path_factory, tools_path):
    """`start_daemon(client, "--slots", 2, env={…})` returns once the new machine is online."""
    with contextlib.ExitStack() as cleanup:

        def start_daemon(client, *args, env=None, wait=True, url=None):
            daemon = Daemon(tmp_path_factory.mktemp("daemon"), tools_path, client, args, env, url)
            return cleanup.enter_context(watched(daemon, daemon.stop)).start(wait)

        yield start_daemon


new_stack = pytest.fixture(_stacks, name="new_stack")
new_module_stack = pytest.fixture(_stacks, name="new_module_stack", scope="module")
new_session_stack = pytest.fixture(_stacks, name="new_session_stack", scope="session")
start_daemon = pytest.fixture(_daemons, name="start_daemon")
start_module_daemon = pytest.fixture(_daemons, name="start_module_daemon", scope="module")


@pytest.fixture(scope="session")
def servers(request):
    """With `--containers`, the settings that name the servers in Docker."""
    with container_servers() if request.config.getoption("containers") else contextlib.nullcontext() as env:
        yield env


@pytest.fixture(scope="session")
def stack(servers, new_session_stack):
    """Shared by all of a worker's tests, so leave its processes alone."""
    return new_session_stack(servers)


@pytest.fixture
def workspace(stack):
    return stack.new_workspace()


@pytest.fixture
def client(workspace):
    return workspace.client


@pytest.fixture
def terminal(tmp_path_factory, tools_path):
    """A user with an empty home, signed in nowhere."""
    return Terminal(tmp_path_factory.mktemp("terminal"), tools_path)


@pytest.fixture
def make_repo(tmp_path_factory):
    """`make_repo({"a.txt": "text"})` gives a git repository's path. Each has a name of its own."""

    def make(files=None, name=None):
        parent = tmp_path_factory.mktemp("repo")
        return create_repo(parent / (name or parent.name), files)

    return make
