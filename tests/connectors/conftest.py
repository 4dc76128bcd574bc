import contextlib

import pytest

from tests.connectors.connecting import ENV, Connected, new_stand_in
from tests.support.stack import create_repo


@pytest.fixture(scope="session")
def connector_stack(new_session_stack):
    """It may connect to loopback. A test may kill its server, if it waits for it to return."""
    return new_session_stack(ENV, ["--no-daemon"])


@pytest.fixture
def workspace(connector_stack):
    return connector_stack.new_workspace()


@pytest.fixture(scope="module")
def staffed(connector_stack, start_module_daemon, tmp_path_factory):
    """A workspace with a machine of one slot and the repository `shared`, for all of a module's tests."""
    workspace = connector_stack.new_workspace()
    daemon = start_module_daemon(workspace.client, "--slots", 1)
    workspace.client.machines.edit(daemon.name, {"shared": True})  # a private one would ask before each request
    daemon.cli("repo", "add", create_repo(tmp_path_factory.mktemp("repo") / "shared"))
    return workspace, daemon


@pytest.fixture
def connect(workspace):
    """`connect("slack", *steps, **fields)` gives a `Connected`. Pass `workspace=` for one that has a machine."""
    with contextlib.ExitStack() as cleanup:

        def make(kind, *steps, outside=None, workspace=workspace, **fields):
            if outside is None:
                cleanup.callback((outside := new_stand_in(kind)).close)
            connected = Connected(workspace, kind, outside, *steps, **fields)
            cleanup.callback(connected.client.delete, connected.path)
            cleanup.callback(lambda: print(connected.show()["problems"], *connected.log(), sep="\n"))
            return connected

        yield make
