import pytest

from tests.support.refused_namespaces import refusing_bwrap
from tests.worktrees.conftest import checkout, programs, put_on_path, user_home  # noqa: F401


@pytest.fixture(params=["bubblewrap", "Landlock"])
def kind(request, user_home, tmp_path, monkeypatch):  # noqa: F811
    """The sandbox in force. For Landlock, bubblewrap finds that user namespaces are refused."""
    if request.param == "Landlock":
        put_on_path(monkeypatch, refusing_bwrap(tmp_path / "refusing"))
    return request.param
