import base64
import json
import tracemalloc
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airside_daemon.masking import MASK, Masker
from airside_protocol.limits import MIB
from airside_protocol.reports import Activity, Changes, FileChange
from tests.input.damage import ANY_TEXT, seeded

FILLER = "Ab1" * 12


@pytest.mark.parametrize(
    "prefix", ["sk-", "sk-ant-api03-", "ghp_", "github_pat_", "glpat-", "xoxb-", "npm_", "air_", "Bearer "]
)
def test_common_token_shapes_are_masked(prefix):
    masked = Masker().text(f'key="{prefix}{FILLER}" rest')
    assert masked in (f'key="{MASK}" rest', f'key="Bearer {MASK}" rest')


def test_passwords_in_urls_and_private_keys_are_masked():
    assert Masker().text("postgres://app:hunter2@db/x") == f"postgres://app:{MASK}@db/x"
    begin, end = (f"-----{edge} OPENSSH PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    assert Masker().text(f"{begin}\n{FILLER}\n{FILLER}\n{end}") == f"{begin}{MASK}{end}"


@pytest.mark.parametrize(
    "text",
    [
        "task-queue-for-the-nightly-build-2",
        "sk-learn-compatible-estimator-base",
        "http://localhost:8080/a@b",
        "Bearer authentication_is_described_below",
        "commit 0123456789abcdef0123456789abcdef01234567",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert Masker().text(text) == text


def test_a_known_secret_is_masked_however_it_is_spelled():
    secret = 'p@ss "word"/ü'
    for spelling in (
        secret,
        json.dumps(secret)[1:-1],
        quote(secret, safe=""),
        base64.b64encode(secret.encode()).decode(),
    ):
        assert Masker([secret]).text(f"<{spelling}>") == f"<{MASK}>"


def test_only_variables_that_look_secret_are_masked():
    masker = Masker()
    masker.add_env({"DEPLOY_TOKEN": "opensesame", "AUTHOR": "Somebody Else", "USE_AUTH": "true"})
    assert masker.text("opensesame, Somebody Else, true") == f"{MASK}, Somebody Else, true"


def test_reports_are_masked_at_every_depth():
    masker = Masker(["opensesame"])
    action = masker.report(Activity(type="action", input={"opensesame": [{"x": "say opensesame"}, 1]}))
    assert action.input == {MASK: [{"x": f"say {MASK}"}, 1]}
    changes = Changes(repo_id="r", files=[FileChange(path="a", status="added", patch="+opensesame")])
    assert masker.report(changes).files[0].patch == f"+{MASK}"


LOOKALIKES = ["sk-", "eyJ", "eyJaaaaaaaa.", "Bearer ", "://a:", "AKIA", "air_", "-----BEGIN PRIVATE KEY-----", "a-"]
surroundings = st.lists(ANY_TEXT | st.sampled_from(LOOKALIKES), max_size=4).map("".join)


@seeded
@given(surroundings, st.text(min_size=8).map("«{}»".format), surroundings)
def test_no_surroundings_hide_a_secret_or_a_token(before, secret, after):
    assert secret not in Masker([secret]).text(before + secret + after)
    assert FILLER not in Masker().text(f"{before} ghp_{FILLER} {after}")


@pytest.mark.parametrize("unit", LOOKALIKES)
def test_a_megabyte_of_lookalikes_is_read_to_its_end_in_little_memory(unit):
    """Work that grew with the square of the length would take hours."""
    text = "-----BEGIN PRIVATE KEY-----" + unit * (MIB // len(unit)) + f"!ghp_{FILLER}"
    tracemalloc.start()
    masked, (_, peak) = Masker().text(text), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert masked.endswith(f"!{MASK}")
    assert peak < 16 * MIB
