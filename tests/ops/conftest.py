import pytest

from tests.ops.containers import Host
from tests.support.stack import watched


@pytest.fixture(scope="module")
def host(tmp_path_factory, tools_path):
    host = Host(tmp_path_factory.mktemp("host"), tools_path)
    with watched(host, host.close):
        yield host
