import pytest

from tests.conftest import _watched
from tests.ops.containers import Host


@pytest.fixture(scope="module")
def host(tmp_path_factory, tools_path):
    host = Host(tmp_path_factory.mktemp("host"), tools_path)
    with _watched(host, host.close):
        yield host
