"""Which key the real Codex sends, given the variables and a saved sign-in. The saved one is never written."""

import json
import os

import pytest

from tests.clis.driving import driving, in_a_loop
from tests.support import real_clis
from tests.support.scripted_model import Say, ScriptedModel

pytestmark = pytest.mark.timeout(600)  # the first test may install the CLI

SAVED = json.dumps({"OPENAI_API_KEY": "saved"})


@pytest.mark.parametrize(
    ("saved", "variables", "sent"),
    [
        (None, {"OPENAI_API_KEY": "openai"}, "openai"),
        ("{}", {"OPENAI_API_KEY": "openai"}, "openai"),
        (SAVED, {"OPENAI_API_KEY": "openai"}, "saved"),
        (SAVED, {"OPENAI_API_KEY": "openai", "CODEX_API_KEY": "codex"}, "codex"),
    ],
)
@in_a_loop
async def test_a_key_from_the_environment_signs_codex_in_and_stays_off_the_disk(tmp_path, saved, variables, sent):
    path = os.pathsep.join([*real_clis.search_path("codex"), os.defpath])
    sign_in = tmp_path / "home" / ".codex" / "auth.json"
    with ScriptedModel() as model:
        real_clis.point_at("codex", model.url, tmp_path / "home")
        if saved:
            sign_in.write_text(saved)
        model.play(Say("Signed in."))
        async with driving(tmp_path, "codex", real_clis.install("codex"), {"PATH": path, **variables}) as run:
            assert await run.backend.survey()
            assert (await run.turn()).text == "Signed in."
    assert model.keys == {sent}
    assert (sign_in.read_text() if sign_in.exists() else None) == saved
