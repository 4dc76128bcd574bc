import pytest
from playwright.sync_api import expect

from tests.web.finding import field, session, tile

pytestmark = pytest.mark.xdist_group("web")

MARKUP = "<img src=x id=planted onerror=alert(1)><script>alert(2)</script>"
MARKDOWN = "[link](javascript:alert(3)) [data](data:text/html,hi) ![remote](http://127.0.0.1:9/pixel.png)"


def assert_nothing_is_planted(page):
    """The fixture also fails the test on an alert, a policy violation, or a request to another host."""
    expect(page.locator("#planted, main script, main img, a[href^='javascript:'], a[href^='data:']")).to_have_count(0)


def test_markup_stays_text_wherever_it_is_written(visit, client, hire):
    hire("Scout", f"plan {MARKUP}\nshell echo '{MARKUP}'\nthink {MARKUP} {MARKDOWN}\nask {MARKUP} | {MARKUP}")
    client.post("labels", {"name": "<b id=planted>"})
    fields = {"title": MARKUP, "body": f"{MARKUP}\n\n{MARKDOWN}", "labels": ["<b id=planted>"]}
    issue = client.issues.create(fields)
    client.issues.comment(issue["key"], f"{MARKUP} {MARKDOWN}")
    client.issues.assign(issue["key"], to="Scout")

    page = visit(client, f"/issues/{issue['key']}")
    expect(session(page).get_by_role("region", name="Question")).to_contain_text(MARKUP)
    expect(field(page, "Title")).to_have_value(MARKUP)
    expect(page.get_by_role("article", name="Comment by")).to_contain_text(MARKUP)
    session(page).get_by_role("button", name="Bash").click()
    expect(session(page).locator("pre").last).to_have_text(MARKUP)
    expect(page.get_by_role("link", name="remote")).to_have_count(3)

    name, svg = "<img src=x id=planted>.svg", b'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(4)"/>'
    page.locator("input[type=file]").last.set_input_files({"name": name, "mimeType": "image/svg+xml", "buffer": svg})
    with page.expect_download() as download:
        page.get_by_role("list", name="Attachments").get_by_role("link", name=name).click()
    assert download.value.path().read_bytes() == svg
    assert_nothing_is_planted(page)

    for path, shows in {
        "issues": tile(page, issue),
        "./": page.get_by_role("article"),
        "search?q=planted": page.get_by_role("option").first,
    }.items():
        page.goto(path)
        expect(shows).to_contain_text(MARKUP)
        assert_nothing_is_planted(page)
