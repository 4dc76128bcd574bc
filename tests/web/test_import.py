from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.web.finding import button, titles

pytestmark = pytest.mark.xdist_group("web")


def test_a_file_is_previewed_imported_and_exported_again(visit, client):
    page = visit(client, "/settings/import")
    sheet = "Title;Status;Due date;Size\n<b>Fix login</b>;QA;01/02/2030;3\n"
    page.get_by_label("File to import").set_input_files(
        {"name": "issues.csv", "mimeType": "text/csv", "buffer": sheet.encode()}
    )
    expect(page.get_by_role("alert")).to_contain_text("could be day-first or month-first")
    page.get_by_label("Dates such as").select_option("day-first")
    expect(page.get_by_role("table")).to_contain_text("2030-02-01")
    expect(page.get_by_text("These columns are left out: Size.")).to_be_visible()
    assert client.issues.all() == []

    button(page, "Import them").click()
    expect(page.get_by_text("Issues imported: 1.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Issues · CSV").click()
    assert '"AIR-1","<b>Fix login</b>"' in Path(download.value.path()).read_text()
    page.get_by_role("link", name="Open the board").click()
    expect(titles(page)).to_have_text(["<b>Fix login</b>"])
