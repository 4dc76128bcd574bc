"""Search in English, Chinese and code."""

import random

import pytest

from tests.support.stack import wait_for

TEXTS = {
    "english": "The scheduler keeps retrying failed deliveries",
    "chinese": "用户登录失败时页面空白，请检查OAuth回调",
    "camel": "Crash in getUserById and HTTPServer",
    "snake": "see libs/store/max_retry_count.py:12",
    "markup": "<details> loses utf8 in GitHub at 3e4f9a1",
}


@pytest.fixture(scope="module", params=["title", "body", "comment"])
def corpus(request, stack):
    client, names = stack.new_workspace().client, {}
    for name, text in TEXTS.items():
        key = client.issues.create({"title": "Plain"} | ({} if request.param == "comment" else {request.param: text}))[
            "key"
        ]
        if request.param == "comment":
            client.issues.comment(key, text)
        names[key] = name
    return lambda text: [names[key] for key in found(client, text)]


def found(client, text, **query):
    return [result["issue"]["key"] for result in client.all("search", q=text, **query)]


def test_each_kind_of_text_is_found_and_nothing_else(corpus):
    wanted = {
        "english": ["delivery fails", "the SCHEDULERS"],
        "chinese": ["登录", "录失败", "白", "登录 空白", "oauth回调"],
        "camel": ["getUserById", "getuserbyid", "UserById", "get_user_by_id", "http server"],
        "snake": ["max_retry_count", "maxRetryCount", "retry_count.py", "libs/store"],
        "markup": ["details", "github", "GitHub", "utf8", "3e4f9a1"],
    }
    for name, queries in wanted.items():
        assert {query: corpus(query) for query in queries} == {query: [name] for query in queries}
    for query in ("登出", "录登", "scheduler crash", "", "'&|!:*\\ <->", "#9/0", "😀"):
        assert corpus(query) == [], query


def test_keys_and_titles_come_first_and_each_issue_once(client, create):
    in_title, in_body, in_comment = create("Authentication loop"), create(body="authentication, as AIR-1"), create()
    for key in (in_comment, in_title):
        comment = client.issues.comment(key, f"{'Filler. ' * 50}Broken\nauthentication here. {'Filler. ' * 50}")
    assert found(client, "authentication", limit=1) == [in_title, in_body, in_comment]
    assert found(client, "authenticat") == found(client, "loop auth") == [in_title]
    assert found(client, "air-1") == [in_title, in_body]
    result = client.all("search", q="broken")[0]
    assert result["comment_id"] == comment["id"]
    assert "Broken authentication here" in result["snippet"] and len(result["snippet"]) < 170


def test_search_follows_edits_and_stays_in_its_workspace(stack, client, create):
    key = create("Walrus")
    comment = client.issues.comment(key, "narwhal")
    client.issues.edit(key, {"title": "Otter"})
    client.patch(f"comments/{comment['id']}", {"body": "beluga"})
    assert [found(client, word) for word in ("walrus", "narwhal", "otter", "beluga")] == [[], [], [key], [key]]
    assert found(stack.new_workspace().client, "otter") == []
    client.delete(f"comments/{comment['id']}")
    assert found(client, "beluga") == []


def test_texts_at_the_size_limit_are_indexed(client, create):
    chance = random.Random(1)
    key = create(body="lorem ipsum dolor " * 58_000 + "needle")
    client.issues.comment(key, "登录" + "".join(chr(chance.randrange(0x4E00, 0x9FFF)) for _ in range(340_000)))
    assert found(client, "needle") == found(client, "登录") == [key]


def test_matches_come_newest_first_across_every_span_of_the_index(client):
    numbers = [1, 2, 511, 512, 1023, 1024, 1500, 1535, 1536, 1600]
    rows = "".join(f"{'walrus' if number in numbers else 'other'} {number}\n" for number in range(1, 1601))
    path = "imports/" + client.post("imports", f"Title\n{rows}".encode())["id"]
    client.post(f"{path}/start")
    wait_for(lambda: client.get(path)["state"] == "completed")
    for limit in (1, 3, 50):
        assert found(client, "walrus", limit=limit) == [f"AIR-{number}" for number in reversed(numbers)]
