import base64
import json
import tracemalloc
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airside_daemon.masking import MASK, Masker, masker_for
from airside_protocol.briefs import AgentBrief, McpServer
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


@pytest.mark.parametrize(
    ("name", "value", "printed"),
    [
        ("DB_PASS", "hunter2", "hunter2"),
        ("ANYTHING", "tulip", "tulip"),
        ("DOOR_PIN", "4711", "4711"),
        ("DB_PASSWORD", "postgres", "DB_PASSWORD=postgres"),
        ("SLACK_WEBHOOK_URL", "https://hooks.slack.com/services/T0/B0/abcdEFGHijklMNOP", "abcdEFGHijklMNOP"),
        ("DSN", "mysql://db/shop?pwd=p%40ss-word", "p@ss-word"),
        ("SIGNER", "first line\nTm90IGEga2V5IGF0IGFsbDEy\nlast", "Tm90IGEga2V5IGF0IGFsbDEy"),
    ],
)
def test_an_agents_variable_is_masked_whatever_its_name(name, value, printed):
    masker = masker_for(AgentBrief(name="a", runtime="b", env={name: value}))
    assert masker.text(f"<{printed}>") == f"<{MASK}>"
    assert masker.text(json.dumps(f"\n{printed}\n")) == json.dumps(f"\n{MASK}\n")


def test_the_secrets_in_an_mcp_servers_address_headers_and_arguments_are_masked():
    servers = {
        "far": McpServer(url="https://me:first@mcp.example.com/s/Second22/sse?k=third", headers={"X": "Token fourth"}),
        "near": McpServer(command="npx", args=["server-github", "--api-key", "fifth", "postgres://h/db?pwd=sixth"]),
    }
    masker = masker_for(AgentBrief(name="a", runtime="b", mcp_servers=servers))
    assert masker.text("first Second22 third fourth fifth sixth") == " ".join([MASK] * 6)
    assert masker.text(plain := "npx server-github --api-key mcp.example.com/sse Token") == plain


def test_settings_among_the_secrets_garble_no_text():
    settings = {"CI": "true", "NODE_ENV": "production", "PORT": "3000", "USE_AUTH": "1", "LANG": "en_US.UTF-8"}
    masker = masker_for(AgentBrief(name="a", runtime="b", env=settings | {"WORD": "port"}))
    copied = {"APP": "shop", "SITE": "http://localhost:3000/api", "UPLOADS": "./var/uploads"}
    masker.add_env_file(settings | copied | {"STRIPE_SK": "abc123", "BILLING": "correcthorsebattery"})
    text = " ".join(f"+{name}={value} import {value}" for name, value in (settings | copied).items())
    assert masker.text(f"{text} abc123 correcthorsebattery") == f"{text} {MASK} {MASK}"
