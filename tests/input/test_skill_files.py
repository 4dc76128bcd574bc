"""SKILL.md and the archives that it comes in, as people save them and worse."""

import io
import struct
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airside_protocol.limits import MIB
from airside_protocol.problems import Problem
from airside_store.skills import archives
from tests.input.damage import seeded, spliced
from tests.input.test_settings_file import MERGES_OF_MERGES, YAML_PIECES

SKILL = "---\nname: notes\ndescription: Write notes\n---\nKeep them short.\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()


def with_header(lines):
    return zipped({"notes/SKILL.md": SKILL.replace("---\nKeep", f"{lines}\n---\nKeep")})


def read(upload):
    """The skills, or the sentence of the refusal."""
    try:
        return archives.read(upload)
    except Problem as problem:
        return problem.detail


@pytest.mark.parametrize(
    "files",
    [
        {"notes/SKILL.md": "\ufeff\r\n" + SKILL.replace("\n", "\r\n")},
        {"notes\\skill.md": SKILL.replace("name: notes", "Name:  Notes ").replace("---\n", "--- \n")},
        {"notes/SKILL.md": SKILL, "__MACOSX/notes/._SKILL.md": b"\0", "notes/": ""},
        {"SKILL.md": SKILL.replace(": ", ":\xa0")},
    ],
    ids=["bom-crlf", "windows", "macos", "no-break spaces"],
)
def test_a_skill_reads_the_same_however_it_was_saved(files):
    assert read(zipped(files)) == read(zipped({"SKILL.md": SKILL}))
    assert read(zipped(files))[0].description == "Write notes"


@pytest.mark.parametrize(
    ("upload", "cause"),
    [
        (with_header("a: !!bool maybe"), "'maybe' is no valid bool, at line 4"),
        (with_header('a: "\\0"'), "line 4"),
        (with_header("when: Use it for: notes"), "in quotes"),
        (with_header("description: Again"), "twice"),
        (with_header("a: " + "[" * 400 + "]" * 400), "nested too deeply"),
        (zipped({f"s{n}/SKILL.md": f"---\n#{'x' * 60_000}\n---\n" for n in range(5)}), "256 KiB"),
        (zipped({"SKILL.md": SKILL}, zipfile.ZIP_BZIP2), "deflate"),
        (zipped({"SKILL.md": SKILL, "a/" * 30_000 + "b": ""}), "255 characters"),
        (zipped({"SKILL.md": SKILL, "a": "", "a/b": ""}), "both a file and a folder"),
        (zipped({"SKILL.md": SKILL, "": "nameless"}), "both a file and a folder"),
        (zipped({"SKILL.md": SKILL, "../a": ""}), "outside"),
        (zipped({"SKILL.md": SKILL.encode("utf-16")}), "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(upload, cause):
    assert cause in read(upload)


def test_merges_of_merges_do_not_double_at_each_step():
    assert len(read(with_header(MERGES_OF_MERGES))[0].archive) < 2000


def test_a_file_that_holds_more_than_it_declares_is_not_unpacked():
    upload = zipped({"SKILL.md": bytes(64 * MIB)}).replace(struct.pack("<I", 64 * MIB), struct.pack("<I", 10))
    tracemalloc.start()
    refusal, (_, peak) = read(upload), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "not a readable zip" in refusal
    assert peak < 8 * MIB


@settings(seeded, max_examples=300)
@given(
    spliced(SKILL, YAML_PIECES).map(lambda text: zipped({"notes/SKILL.md": text}))
    | spliced(zipped({"notes/SKILL.md": SKILL, "notes/run.sh": "echo"}), st.binary(max_size=4))
)
def test_any_upload_gives_a_sentence_or_skills_that_read_the_same_again(upload):
    result = read(upload)
    assert isinstance(result, str) or [read(skill.archive)[0] for skill in result] == result
