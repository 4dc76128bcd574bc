"""Two things that GitLab does and the other forges do not."""

import json

import pytest

from airside_connectors.forge import Pull
from airside_connectors.interface import Answer
from tests.clis.driving import in_a_loop
from tests.connectors.hearing import Hearing


def test_a_carriage_return_does_not_hide_a_quick_action():
    assert "\n/merge" not in Hearing("gitlab").adapter.harmless("Done.\n\r/\rmerge").replace("\r", "")


@pytest.mark.parametrize(
    ("commit", "ref", "failures"), [("new", "work", 1), ("old", "work", 0), ("other", "refs/merge-requests/1/merge", 1)]
)
@in_a_loop
async def test_the_last_commits_pipeline_says_nothing_of_the_new_one(commit, ref, failures):
    async def request(method, url, **options):
        pipeline = {"id": 5, "status": "failed", "sha": commit, "ref": ref, "web_url": "https://example.com/5"}
        return Answer(200, {}, json.dumps([] if url.endswith("/jobs") else {"head_pipeline": pipeline}).encode())

    hearing = Hearing("gitlab")
    hearing.request = request
    assert len(await hearing.adapter.failed_checks(Pull(1, "", "open", "new", None))) == failures
