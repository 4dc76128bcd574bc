import pytest

from airside_client import Problem


@pytest.fixture
def create(client):
    """`create("Title", priority="high")` gives the new issue's key."""
    return lambda title="An issue", **fields: client.issues.create({"title": title, **fields})["key"]


@pytest.fixture
def refused():
    """`refused(call, *arguments)` gives the problem that the call raises."""

    def attempt(call, *arguments, **options):
        with pytest.raises(Problem) as caught:
            call(*arguments, **options)
        return caught.value

    return attempt
