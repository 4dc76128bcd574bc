"""The YAML of `airside apply` is read whole, or refused with a sentence, before anything is changed."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airside_cli.config import document
from airside_protocol.problems import Problem
from tests.config.test_export_and_apply import SETTINGS
from tests.input.damage import ANY_TEXT, seeded, spliced

YAML_PIECES = st.sampled_from(
    [
        *(f" !!{tag} " for tag in ("int", "bool", "float", "timestamp", "binary", "set")),
        *(" &a ", " *a", "\n<<: ", ': "\\0"\n', ': "\\ud800"\n', " .nan\n", " 2030-02-30\n", "? ", "\x1b", "界"),
        *"\n\t :-[]{}\"'#|",
    ]
)
MERGES_OF_MERGES = "\n".join(["a0: &a0 {x: 1}", *(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}" for n in range(40))])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("settings") / "airside.yaml"

    def entries_or_sentence(text):
        file.write_text(text)
        try:
            return document.read(file)
        except Problem as problem:
            return problem.detail

    return entries_or_sentence


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("agents:\n- name: a\n  runtime: claude.", "'claude.' is no runtime kind"),
        ("agents:\n- name: a\n  runtime: ｃｌａｕｄｅ", "is no runtime kind"),
        ("agents:\n- name: a\n\xa0\xa0runtime:\xa0pi\n", "no-break spaces"),
        ("labels:\n- name: !!timestamp soon", "line 2"),
        ("budgets:\n- name: a\n  dollars: .inf", "finite"),
        (SETTINGS.replace("/wA=", "/wA"), "Entry 1 of skills, files"),
        (MERGES_OF_MERGES, "has a section 'a0'"),
        ("[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_refusal_names_its_cause(read, text, cause):
    assert cause in read(text)


def test_entries_can_share_fields_by_merging(read):
    text = "agents:\n- &a {name: a, runtime: codex}\n- &b {<<: *a, name: b}\n- {<<: *b, name: c}"
    assert read(text)["agents"] == [{"name": name, "runtime": "codex"} for name in "abc"]


@settings(seeded, max_examples=100)
@given(spliced(SETTINGS, YAML_PIECES))
def test_any_text_gives_a_sentence_or_entries_that_can_be_sent(read, text):
    assert json.dumps(read(text), allow_nan=False, ensure_ascii=False).encode()


@seeded
@given(ANY_TEXT.filter(lambda text: "\\ud" not in json.dumps(text) and "\0" not in text))
def test_any_instructions_come_back_from_an_export(read, text):
    exported = {"agents": [{"name": "a", "runtime": "codex", "instructions": text}]}
    assert read(document.write(exported)) == exported
