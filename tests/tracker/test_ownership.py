"""What a member may do to things that another made."""

import pytest

from tests.support.members import add_member
from tests.support.stack import wait_for


@pytest.fixture
def bea(client):
    return add_member(client, "Bea")


def test_only_its_maker_or_an_admin_deletes_something(client, bea, create, refused):
    def make(maker):
        key = maker.issues.create({"title": "Mine"})["key"]
        return [
            f"comments/{maker.issues.comment(key, 'Mine')['id']}",
            f"attachments/{maker.post('attachments', b'x', name='x', issue=key)['id']}",
            f"views/{maker.post('views', {'name': key, 'query': '', 'shared': True})['id']}",
            f"issues/{key}",
        ]

    assert [refused(bea.delete, path).code for path in make(client)] == ["not_yours"] * 4
    for deleter in (bea, client):
        for path in make(bea):
            deleter.delete(path)
    assert len(client.issues.all()) == len(client.all("views")) == 1


def test_not_even_an_admin_edits_anothers_comment(client, bea, create, refused):
    comment = bea.issues.comment(create(), "My words")
    assert refused(client.patch, f"comments/{comment['id']}", {"body": "Other words"}).code == "not_yours"


def test_an_unshared_view_and_an_upload_with_no_issue_are_private(client, bea, create, refused):
    view, upload = bea.post("views", {"name": "Mine", "query": "assignee=me"}), bea.post("attachments", b"x", name="x")
    assert view["query"] == f"assignee={view['owner']['id']}"
    create(body=upload["url"])
    assert client.all("views") == []
    for path in (f"views/{view['id']}", f"attachments/{upload['id']}/content"):
        assert refused(client.get, path).status == 404


def test_a_member_hears_of_a_mention_that_an_edit_adds(client, bea, create):
    key = create()
    client.issues.edit(key, {"body": "Ask @bea"})
    assert [notice["type"] for notice in wait_for(lambda: bea.all("inbox"))] == ["mentioned"]
