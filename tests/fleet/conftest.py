import pytest

from tests.support.link_proxy import LinkProxy


@pytest.fixture
def proxy(stack):
    with LinkProxy(stack.port) as link:
        yield link
