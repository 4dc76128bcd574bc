"""Fixtures that give tests a real Airside: the embedded stack, or with `--containers` its servers in Docker."""

import contextlib
import shutil

import pytest

from tests.support.stack import Daemon, Stack, Terminal, container_servers, create_repo, plain_path

_running = []


def pytest_addoption(parser):
    parser.addoption("--containers", action="store_true", help="run the shared stack's servers with testcontainers")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        report.sections += [("Airside's logs", logs) for each in _running if (logs := each.logs())]
    return report


@contextlib.contextmanager
def _watched(thing, stop):
    _running.append(thing)
    try:
        yield thing
    finally:
        _running.remove(thing)
        stop()


@pytest.fixture(scope="session")
def tools_path(tmp_path_factory):
    """The PATH of everything that tests start."""
    return plain_path(tmp_path_factory.mktemp("tools") / "bin")


@contextlib.contextmanager
def _stacks(tmp_path_factory, tools_path):
    with contextlib.ExitStack() as cleanup:

        def new_stack(env=None, args=(), start=True):
            stack = Stack(tmp_path_factory.mktemp("stack"), tools_path, env, args)
            cleanup.callback(shutil.rmtree, stack.home / "postgres", ignore_errors=True)
            cleanup.enter_context(_watched(stack, stack.down))
            return stack.up() if start else stack

        yield new_stack


@pytest.fixture(scope="session")
def stack(request, tmp_path_factory, tools_path):
    """Shared by all of a worker's tests, so leave its processes alone."""
    servers = container_servers() if request.config.getoption("containers") else contextlib.nullcontext()
    with servers as env, _stacks(tmp_path_factory, tools_path) as new_stack:
        yield new_stack(env)


@pytest.fixture
def new_stack(tmp_path_factory, tools_path):
    """`new_stack(env={…}, args=["--no-daemon"], start=True)`, for a test that sets clocks or kills things."""
    with _stacks(tmp_path_factory, tools_path) as factory:
        yield factory


@pytest.fixture(scope="module")
def new_module_stack(tmp_path_factory, tools_path):
    """As `new_stack`, for a module's own fixture."""
    with _stacks(tmp_path_factory, tools_path) as factory:
        yield factory


@pytest.fixture
def workspace(stack):
    return stack.new_workspace()


@pytest.fixture
def terminal(tmp_path_factory, tools_path):
    """A user with an empty home, signed in nowhere."""
    return Terminal(tmp_path_factory.mktemp("terminal"), tools_path)


@contextlib.contextmanager
def _daemons(tmp_path_factory, tools_path):
    with contextlib.ExitStack() as cleanup:

        def start_daemon(client, *args, env=None, wait=True, url=None):
            daemon = Daemon(tmp_path_factory.mktemp("daemon"), tools_path, client, args, env, url)
            return cleanup.enter_context(_watched(daemon, daemon.stop)).start(wait)

        yield start_daemon


@pytest.fixture
def start_daemon(tmp_path_factory, tools_path):
    """`start_daemon(client, "--slots", 2, env={…})` returns once the new machine is online."""
    with _daemons(tmp_path_factory, tools_path) as factory:
        yield factory


@pytest.fixture(scope="module")
def start_module_daemon(tmp_path_factory, tools_path):
    """As `start_daemon`, for a module's own fixture."""
    with _daemons(tmp_path_factory, tools_path) as factory:
        yield factory


@pytest.fixture
def make_repo(tmp_path_factory):
    """`make_repo({"a.txt": "text"})` gives a git repository's path. Each has a name of its own."""

    def make(files=None, name=None):
        parent = tmp_path_factory.mktemp("repo")
        return create_repo(parent / (name or parent.name), files)

    return make
